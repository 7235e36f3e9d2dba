"""The segment: the unit in which language models read, write and are charged."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto


class End(Enum):
    """What follows a segment. Choosing it is part of the segment's cost."""

    NEXT = auto()
    STOP = auto()
    #: The text was cut here: no ending is trained or charged.
    CUT = auto()


@dataclass(frozen=True)
class Segment:
    level: str
    text: str = ""
    end: End = End.NEXT
    #: Given text is read, but neither trained on nor charged.
    given: bool = False
    #: Story text, which is laid out byte for byte, white space and all.
    prose: bool = False
    #: Which paragraph this is, or plans, in an interleaved chain.
    paragraph: int | None = None
    #: The plan's `focus`: which words an extra attention head looks back at.
    focus: str | None = None


Layout = Sequence[Segment]
