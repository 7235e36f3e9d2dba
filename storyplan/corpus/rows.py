"""What the reader of every format yields."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto


class Origin(Enum):
    """What is known about a row's text, which decides how it is cleaned."""

    UNKNOWN = auto()
    WRITINGPROMPTS = auto()
    RECORD = auto()


@dataclass(frozen=True)
class Row:
    """One story as its file has it. `place` is for messages, such as "a.csv, line 3"."""

    place: str
    story: str
    prompt: str = ""
    id: str = ""
    split: str | None = None
    origin: Origin = Origin.UNKNOWN


@dataclass(frozen=True)
class BadRow:
    """A fault that leaves the following rows readable. `fault` gives the cause and the fix."""

    place: str
    fault: str


Rows = Iterator[Row | BadRow]
#: A corpus is a reader for each of its splits, or a single one under None when it has no splits.
Parts = Mapping[str | None, Callable[[], Rows]]
