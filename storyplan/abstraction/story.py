"""A story as abstractors see it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from storyplan.abstraction.annotation import tokenize
from storyplan.abstraction.paragraphs import paragraph_breaks
from storyplan.placeholders import escape, placeholder, stands_apart

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

#: A spaCy span, or `(start, end)` in characters.
SpanLike: TypeAlias = "Span | tuple[int, int]"


class Slot(NamedTuple):
    """Where a placeholder stands in for a mention."""

    start: int
    end: int
    entity: str


class Story:
    """The text, its annotations and its paragraphs, each computed once and only if used."""

    def __init__(self, text: str, prompt: str = "") -> None:
        self.text = text
        self.prompt = prompt
        #: None unless the chain has an entity level.
        self.slots: list[Slot] | None = None

    @cached_property
    def doc(self) -> "Doc":
        """The tokens, with the layers that the chain's abstractors declare in `needs`."""
        return tokenize(self.text)

    @cached_property
    def paragraphs(self) -> list[tuple[int, int]]:
        """Spans that cover the text, each with the white space that follows it."""
        # A break inside a mention would print its placeholder twice.
        breaks = [at for at in paragraph_breaks(self.text) if not self._slots_in(at, at)]
        return list(pairwise([0, *breaks, len(self.text)]))

    def show(self, span: "SpanLike | None" = None) -> str:
        """The text of `span`, or all of it, as a level should print it.

        Under an entity level the span is widened to whole mentions, which become placeholders.
        """
        start, end = (0, len(self.text)) if span is None else _offsets(span)
        if self.slots is None:
            return self.text[start:end]
        pieces = []
        for slot in self._slots_in(start, end):
            pieces += [escape(self.text[start : slot.start]), slot.entity]
            start = slot.end
        return "".join([*pieces, escape(self.text[start:end])])

    def anonymise(self, entities: "Iterable[Iterable[SpanLike]]") -> None:
        """Number the entities in order of appearance, for `show` to print."""
        mentions = [
            (*_offsets(span), entity) for entity, spans in enumerate(entities) for span in spans
        ]
        slots: list[Slot] = []
        numbers: dict[int, int] = {}
        for start, end, entity in sorted(mentions, key=lambda m: (m[0], -m[1], m[2])):
            clear = not slots or start > slots[-1].end
            if clear and 0 <= start < end <= len(self.text) and stands_apart(self.text, start, end):
                slots.append(
                    Slot(start, end, placeholder(numbers.setdefault(entity, len(numbers))))
                )
        self.slots = slots
        self.__dict__.pop("paragraphs", None)

    def _slots_in(self, start: int, end: int) -> list[Slot]:
        slots = self.slots or []
        first = bisect_right(slots, start, key=lambda slot: slot.end)
        return slots[first : bisect_left(slots, end, key=lambda slot: slot.start)]


def _offsets(span: SpanLike) -> tuple[int, int]:
    return span if isinstance(span, tuple) else (span.start_char, span.end_char)
