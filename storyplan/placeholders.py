"""The grammar of entity levels: `ent0` is a placeholder, and `\\ent0` is the text "ent0"."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from storyplan.errors import StoryplanError

_WORD = "A-Za-z0-9"
# Any letter case, because plans may print their words in lower case.
_LOOKALIKE = re.compile(rf"(?<![\\{_WORD}])\\*[eE][nN][tT][0-9]+(?![{_WORD}])")
_JOINS = re.compile(rf"[\\{_WORD}]")


class Slot(NamedTuple):
    """Where a placeholder stands in for a mention."""

    start: int
    end: int
    entity: str


def placeholder(number: int) -> str:
    return f"ent{number}"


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


def find_placeholders(text: str) -> list[str]:
    return [word for word in _LOOKALIKE.findall(text) if word.startswith("ent")]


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
