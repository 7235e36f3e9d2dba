"""The grammar of entity levels: `ent0` is a placeholder, and `\\ent0` is the text "ent0"."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from storyplan.errors import StoryplanError

STEM = "ent"
_WORD = "A-Za-z0-9"
# Any letter case, because plans may print their words in lower case.
_LOOKALIKE = re.compile(rf"(?<![\\{_WORD}])\\*[eE][nN][tT][0-9]+(?![{_WORD}])")
_RUN_ON = re.compile(r"(?<![\\A-Za-z])(ent[0-9]+)(?=(s\b)|[a-z])", re.IGNORECASE)
# Only after these, since "agent7" is a word.
_RUN_IN = re.compile(r"(\d|\b(?:the|and|to|of|with|for))(?=ent[0-9])", re.IGNORECASE)
_JOINS = re.compile(rf"[\\{_WORD}]")


class Slot(NamedTuple):
    """Where a placeholder stands in for a mention."""

    start: int
    end: int
    entity: str


def placeholder(number: int) -> str:
    return f"{STEM}{number}"


def stands_apart(text: str, start: int, end: int) -> bool:
    """Whether a placeholder for this span could be told from its neighbours."""
    return not (start and _JOINS.match(text, start - 1)) and not _JOINS.match(text, end)


def escape(text: str) -> str:
    return _LOOKALIKE.sub(r"\\\g<0>", text)


def substitute(text: str, slots: Iterable[Slot], start: int, end: int) -> str:
    """`text[start:end]` with the placeholders of `slots`, which may reach beyond it."""
    pieces = []
    for slot in slots:
        pieces += [escape(text[start : slot.start]), slot.entity]
        start = slot.end
    return "".join([*pieces, escape(text[start:end])])


def find_slots(text: str) -> list[Slot]:
    """Each placeholder of an entity level, with its place there."""
    matches = _LOOKALIKE.finditer(text)
    return [Slot(*match.span(), match[0]) for match in matches if match[0].startswith("ent")]


def find_placeholders(text: str) -> list[str]:
    return [slot.entity for slot in find_slots(text)]


def first_mentions(entities: Iterable[str]) -> list[int]:
    """The numbers of the mentions that bring in a new entity."""
    firsts: dict[str, int] = {}
    for at, entity in enumerate(entities):
        firsts.setdefault(entity, at)
    return list(firsts.values())


def mend(text: str) -> str:
    """A typed text, in which `Ent0` is the placeholder `ent0`."""
    return _LOOKALIKE.sub(lambda m: m[0] if m[0].startswith("\\") else m[0].lower(), text)


def mend_generated(text: str) -> str:
    """A model also runs placeholders into their neighbours: `ent0s`, `ent0ent1`, `theent0`."""
    text = _RUN_IN.sub(r"\1 ", text)
    return mend(_RUN_ON.sub(lambda match: match[1] + ("'" if match[2] else " "), text))


def restore(text: str, mentions: Sequence[str]) -> str:
    """The story, from its entity level and the words of each mention."""
    expected = len(find_placeholders(text))
    if expected != len(mentions):
        raise StoryplanError(f"The text has {expected} placeholders, but {len(mentions)} mentions.")
    words = iter(mentions)
    return _LOOKALIKE.sub(
        lambda match: next(words) if match[0].startswith("ent") else match[0].removeprefix("\\"),
        text,
    )
