"""Plans that a person wrote: outlines, and records that were edited."""

import re
import unicodedata
from collections.abc import Callable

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
#: The last entry of an interleaved plan that the model is to carry on.
GO_ON = "..."

_HEADING = re.compile(r"#+ ")
#: A rule between parts, or a bullet with nothing after it.
_RULE = re.compile(r"[-*_=+•–— ]+")


class Slip(StoryplanError):
    """A typed plan breaks its level's grammar, in the `line` with this text if one is to blame."""

    line: str | None = None


def outline_level(chain: Chain, outline: str) -> dict[str, str]:
    """An outline as the chain's first interleaved plan, or else as its last plan."""
    plans = chain.interleaved or chain.plans[-1:]
    if not plans:
        raise StoryplanError(f"{chain} has no plan to take an outline. Choose a chain with one.")
    lines = [line for line in _typed_lines(typed(outline)) if not _RULE.fullmatch(line)]
    events = [line for line in lines if not _HEADING.match(line)]
    if len(events) < len(lines):
        log.info("The outline's lines that start with # are taken for headings, and left out.")
    if not events:
        raise StoryplanError("The outline is empty. Write one event a line.")
    if (marks := {INVENT, GO_ON} & {*events}) and not chain.interleaved:
        raise StoryplanError(
            f"Only an interleaved plan can invent an event for {max(marks)!r}, and {chain} has "
            "none. Remove that line, or choose a chain with one."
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
        text = as_typed(level, draft, chain)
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


def as_typed(level: Plan | EntityLevel, draft: Record, chain: Chain) -> str:
    """The draft's level in its grammar. This undoes an editor's changes to white space."""
    text = draft.levels[level.name]
    return text if draft.was_written(level.name, text) else parsed(level, text, chain, draft.id)


def parsed(level: Plan | EntityLevel, text: str, chain: Chain, story_id: str) -> str:
    text = mend(typed(text)) if chain.entity else typed(text)
    if isinstance(level, EntityLevel):
        return text

    def read(lines: list[str]) -> str:
        with blaming(level, story_id):
            if level.kind is not Kind.INTERLEAVED:
                return level.parse("\n".join(lines))
            entries = _typed_lines("\n".join(lines))
            return "\n".join(e if e in (INVENT, GO_ON) else level.parse(e) for e in entries)

    try:
        return read(text.split("\n"))
    except StoryplanError as error:
        raise _slip(str(error), text.split("\n"), read) from error


def _slip(message: str, lines: list[str], read: Callable[[list[str]], str]) -> Slip:
    """The line to blame is the first with which the plan fails as it does when whole."""

    def fails_alike(count: int) -> bool:
        try:
            read(lines[:count])
        except StoryplanError as error:
            return str(error) == message
        return False

    slip = Slip(message)
    if count := next(filter(fails_alike, range(len(lines) + 1)), 0):
        slip.line = lines[count - 1].strip()
    return slip


def _typed_lines(text: str) -> list[str]:
    lines = (without_bullet(line) for line in text.splitlines() if line.strip())
    return [GO_ON if line == "…" else line for line in lines]
