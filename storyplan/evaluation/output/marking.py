"""A story cut into pieces, where its plan's phrases and its entities begin and end."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from storyplan.evaluation.stories.writing import Writing
from storyplan.layout import realized_text
from storyplan.placeholders import find_slots, restore
from storyplan.record import Record
from storyplan.targets import Place, Target, match_targets


class Piece(NamedTuple):
    text: str
    #: Part of a phrase of the plan that the story holds.
    used: bool = False
    #: Part of one that it lacks.
    missed: bool = False
    #: The number of the entity that this is a mention of.
    entity: int | None = None


class Marked(NamedTuple):
    plans: dict[str, list[Piece]]
    story: list[Piece]


def marked(record: Record, writing: Writing) -> Marked:
    if not (chain := writing.chain):
        return Marked({}, [Piece(record.story or "")])
    matches, plans = list(writing.matches(record)), {}
    for plan in chain.all_plans:
        level, own = record.levels[plan.name], [m for m in matches if m.plan == plan.name]
        # The matcher also finds each phrase in the plan itself.
        sources = match_targets([Target(each.target.text) for each in own], level)
        found = [(source, each.place) for source, each in zip(sources, own, strict=True) if source]
        used = [source for source, place in found if place]
        missed = [source for source, place in found if not place]
        plans[plan.name] = list(_pieces(level, used, missed, _entities(level, chain.entity)))

    text, words = realized_text(chain, record), [each.text for each in record.mentions]
    places = [each.place for each in matches if each.place]
    entities = _entities(text, chain.entity)
    if not chain.entity:
        return Marked(plans, list(_pieces(text, places, [], entities)))

    def in_story(place: Place) -> Place:
        start, end = (len(restore(text[:at], words[: len(find_slots(text[:at]))])) for at in place)
        return start, end

    mentions = {in_story(place): number for place, number in entities.items()}
    return Marked(plans, list(_pieces(record.story or "", [*map(in_story, places)], [], mentions)))


def _entities(text: str, level: object) -> dict[Place, int]:
    slots = find_slots(text) if level else []
    return {(slot.start, slot.end): int(slot.entity.removeprefix("ent")) for slot in slots}


def _pieces(
    text: str, used: list[Place], missed: list[Place], entities: dict[Place, int]
) -> Iterator[Piece]:
    edges = {0, len(text), *(edge for place in [*used, *missed, *entities] for edge in place)}
    for start, end in pairwise(sorted(edges)):
        is_used, is_missed = (any(a <= start < b for a, b in each) for each in (used, missed))
        entity = next((number for (a, b), number in entities.items() if a <= start < b), None)
        yield Piece(text[start:end], is_used, is_missed, entity)
