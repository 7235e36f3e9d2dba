"""Plans that a person wrote: outlines, and records that were edited."""

import re

from storyplan.chain import Chain
from storyplan.component import blaming
from storyplan.decomposition import EntityLevel, Kind, Plan
from storyplan.errors import StoryplanError, log
from storyplan.record import Record

#: An entry of an interleaved plan that the model is to invent.
INVENT = "?"

_BULLET = re.compile(r"\A(?:[-*+•–]|\d{1,3}[.)])\s+")


def outline_level(chain: Chain, outline: str) -> dict[str, str]:
    """An outline as the chain's first interleaved plan, or else as its last plan."""
    plans = chain.interleaved or chain.plans[-1:]
    if not plans:
        raise StoryplanError(f"{chain} has no plan to take an outline. Choose a chain with one.")
    if not (events := _typed_lines(outline)):
        raise StoryplanError("The outline is empty. Write one event a line.")
    if INVENT in events and not chain.interleaved:
        raise StoryplanError(
            f"Only an interleaved plan can invent an event for {INVENT!r}, and {chain} has none. "
            "Remove that line, or choose a chain with one."
        )
    return {plans[0].name: "\n".join(events)}


def kept_levels(chain: Chain, draft: Record) -> dict[str, str]:
    """The draft's levels in their grammar, less those that an edit made stale."""
    if strays := draft.levels.keys() - {level.name for level in chain.levels}:
        raise StoryplanError(
            f"The record has a level {min(strays)!r}, which its chain {chain} lacks. "
            "Mend its name, add it to the stages or remove it."
        )
    if misplaced := set(chain.names) & (draft.model_extra or {}).keys():
        raise StoryplanError(f"The record's {min(misplaced)!r} belongs under `levels`. Indent it.")
    kept, edited = {}, None
    for level in chain.levels:
        name = level.name
        if name not in draft.levels:
            edited = name if name in draft.checksums else edited
        elif not draft.is_unedited(name):
            kept[name], edited = _parsed(level, draft), name
            if not kept[name]:
                log.warning("%s is empty, and is kept so. Remove its key to have it written.", name)
        elif edited:
            log.warning("Writing %s anew, because %s was edited.", name, edited)
        else:
            kept[name] = draft.levels[name]
    return kept


def _parsed(level: Plan | EntityLevel, draft: Record) -> str:
    text = draft.levels[level.name]
    if isinstance(level, EntityLevel):
        return text.strip()
    with blaming(level, draft.id):
        if level.kind is not Kind.INTERLEAVED:
            return level.parse(text)
        lines = _typed_lines(text)
        return "\n".join(line if line == INVENT else level.parse(line) for line in lines)


def _typed_lines(text: str) -> list[str]:
    return [_BULLET.sub("", line.strip()) for line in text.splitlines() if line.strip()]
