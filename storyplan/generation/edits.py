"""Plans that a person wrote: outlines, and records that were edited."""

import re
import unicodedata

from storyplan.chain import Chain
from storyplan.component import blaming
from storyplan.corpus.clean import clean
from storyplan.decomposition import EntityLevel, Kind, Plan
from storyplan.errors import StoryplanError, log
from storyplan.placeholders import mend
from storyplan.record import Record
from storyplan.sentences import without_bullet

#: An entry of an interleaved plan that the model is to invent.
INVENT = "?"

_HEADING = re.compile(r"#+ ")


def outline_level(chain: Chain, outline: str) -> dict[str, str]:
    """An outline as the chain's first interleaved plan, or else as its last plan."""
    plans = chain.interleaved or chain.plans[-1:]
    if not plans:
        raise StoryplanError(f"{chain} has no plan to take an outline. Choose a chain with one.")
    lines = _typed_lines(typed(outline))
    events = [line for line in lines if not _HEADING.match(line)]
    if len(events) < len(lines):
        log.info("The outline's lines that start with # are taken for headings, and left out.")
    if not events:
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
            continue
        text = draft.levels[name]
        if not draft.was_written(name, text):
            text = _parsed(level, draft, chain)  # This undoes an editor's changes to white space.
        if not draft.was_written(name, text):
            kept[name], edited = text, name
            if not text:
                log.warning("%s is empty, and is kept so. Remove its key to have it written.", name)
        elif edited:
            log.warning("Writing %s anew, because %s was edited.", name, edited)
        else:
            kept[name] = text
    return kept


def typed(text: str) -> str:
    """The same characters, whichever keyboard or web page they came from."""
    return unicodedata.normalize("NFC", clean(text)).replace("\xa0", " ")


def _parsed(level: Plan | EntityLevel, draft: Record, chain: Chain) -> str:
    text = typed(draft.levels[level.name])
    text = mend(text) if chain.entity else text
    if isinstance(level, EntityLevel):
        return text
    with blaming(level, draft.id):
        if level.kind is not Kind.INTERLEAVED:
            return level.parse(text)
        lines = _typed_lines(text)
        return "\n".join(line if line == INVENT else level.parse(line) for line in lines)


def _typed_lines(text: str) -> list[str]:
    return [without_bullet(line) for line in text.splitlines() if line.strip()]
