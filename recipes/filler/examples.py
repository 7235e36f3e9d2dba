"""Stories as the filler learns from them: anonymised, encoded and labelled by the annotator."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle

import torch

from storyplan import EntityLevel, Record, Story, annotate, first_mentions
from storyplan.models.devices import has_bfloat16
from storyplan_plugins.entities import Coref, Ner
from storyplan_plugins.filler.encoder import Encoder, Scene
from storyplan_plugins.filler.history import Past, pasts
from storyplan_plugins.filler.profiles import CASES, OBJECT, POSSESSIVE, PROFILES, Profile
from storyplan_plugins.filler.setting import Hidden
from storyplan_plugins.pronouns import SUBJECT

_EVERY, _DEFAULT, _NO_PRONOUN = (Coref(keep_pronouns=each) for each in ("none", "i,we,you", "all"))
#: The stories take these levels in turn.
LEVELS: list[EntityLevel] = [*[_EVERY, _DEFAULT] * 4, _NO_PRONOUN, Ner(), Ner()]


@dataclass
class Example:
    scene: Scene
    hidden: Hidden
    mentions: list[str]
    pasts: list[Past]
    #: For each mention: the number of its entity's profile, and the cases that it may be in.
    profiles: list[int]
    cases: list[list[bool]]
    #: The mentions that a likelihood pays for.
    paid: list[int]


def examples(records: Iterable[Record], encoder: Encoder) -> Iterator[Example]:
    stories = (each.story for each in annotate(records, "tags,entities,clusters"))
    for story, level in zip(stories, cycle(LEVELS)):
        story.anonymise(level.entities(story))
        if not (slots := story.slots):
            continue
        with torch.autocast("cpu", enabled=has_bfloat16(torch.device("cpu"))):
            scene = encoder.read(story.show())
        mentions = [story.text[slot.start : slot.end] for slot in slots]
        profiles, tags = _profiles(story, level), {token.idx: token.tag_ for token in story.doc}
        firsts = first_mentions(slot.entity for slot in slots)
        yield Example(
            scene,
            Hidden.by(level),
            mentions,
            pasts(scene.blanks, mentions),
            [PROFILES.index(profiles[slot.entity]) for slot in slots],
            [_cases(text, tags[slot.start]) for text, slot in zip(mentions, slots, strict=True)],
            firsts if level.same_words else list(range(len(slots))),
        )


def _profiles(story: Story, level: EntityLevel) -> dict[str, Profile]:
    """A pronoun that stays as text still tells what its entity is."""
    clusters = {span.end_char: at for at, each in enumerate(story.clusters) for span in each}
    labels = {name.end_char: name.label_ for name in story.doc.ents}
    ends = defaultdict(list)
    for slot in story.slots or []:
        ends[slot.entity].append(slot.end)
    profiles = {}
    for entity, places in ends.items():
        own = {clusters[end] for end in places if end in clusters}
        used = Counter(
            SUBJECT.get(span.text.lower(), "") for at in own for span in story.clusters[at]
        )
        # In speech, anyone is an "I".
        third = [each for each in ("he", "she", "they", "it") if used[each]]
        first = [each for each in ("i", "we", "you") if used[each] and level.hides(each)]
        is_narrator = "i" in first and used["i"] > 3 * sum(used[each] for each in third)
        pronoun = "i" if is_narrator else max(third or first, key=used.__getitem__, default="")
        names = Counter(labels[end] == "PERSON" for end in places if end in labels)
        named = "" if not names else "person" if names[True] >= names[False] else "thing"
        profiles[entity] = Profile(pronoun, named)
    return profiles


def _cases(mention: str, tag: str) -> list[bool]:
    forms = CASES.get(SUBJECT.get(mention.lower(), ""), ())
    cases = [case for case, form in enumerate(forms) if form.lower() == mention.lower()]
    if POSSESSIVE in cases and len(cases) > 1:
        cases = [case for case in cases if (case == POSSESSIVE) == (tag == "PRP$")]
    return [case in cases if cases else bool(forms) or case <= OBJECT for case in range(5)]
