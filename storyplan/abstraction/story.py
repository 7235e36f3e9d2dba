"""A story as abstractors see it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from storyplan.abstraction.layers import Frame, english, groups
from storyplan.abstraction.paragraphs import paragraph_breaks
from storyplan.abstraction.retelling import carried_over
from storyplan.placeholders import Slot, placeholder, stands_apart, substitute

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

#: A spaCy span, or `(start, end)` in characters.
type SpanLike = Span | tuple[int, int]


class Story:
    """The text, its annotations and its paragraphs, each computed once and only if used."""

    def __init__(self, text: str, prompt: str = "") -> None:
        self.text = text
        self.prompt = prompt
        #: None unless the chain has an entity level.
        self.slots: list[Slot] | None = None

    @cached_property
    def doc(self) -> Doc:
        """The tokens, with the layers that the chain's abstractors declare in `needs`."""
        return english().tokenizer(self.text)

    @cached_property
    def frames(self) -> list[Frame]:
        """The layer "frames": each verb with its arguments."""
        return [Frame(verb, arguments) for verb, *arguments in groups(self.doc, "frames")]

    @cached_property
    def clusters(self) -> list[list[Span]]:
        """The layer "clusters": the mentions of each entity, even if it has only one."""
        return groups(self.doc, "clusters")

    @cached_property
    def kept(self) -> list[Span]:
        """The layer "kept": the runs of words that compression leaves."""
        return [span for group in groups(self.doc, "kept") for span in group]

    @cached_property
    def paragraphs(self) -> list[tuple[int, int]]:
        """Spans that cover the text, each with the white space that follows it."""
        # A break inside a mention would print its placeholder twice.
        breaks = [at for at in paragraph_breaks(self.text) if not self.slots_in((at, at))]
        return list(pairwise([0, *breaks, len(self.text)]))

    def show(self, span: SpanLike | None = None) -> str:
        """The text of `span`, or all of it, as a level should print it.

        Under an entity level the span is widened to whole mentions, which become placeholders.
        """
        start, end = (0, len(self.text)) if span is None else _offsets(span)
        if self.slots is None:
            return self.text[start:end]
        return substitute(self.text, self.slots_in((start, end)), start, end)

    def excerpt(self, spans: Iterable[SpanLike]) -> str:
        """`spans` shown in order on one line, with what lies between them left out."""
        merged: list[tuple[int, int]] = []
        for start, end in sorted(map(self._widened, spans)):
            if merged and start <= merged[-1][1]:
                start, before = merged.pop()
                end = max(end, before)
            merged.append((start, end))
        pieces = (
            ("" if self.text[start : start + 1] in ".,;:!?" else " ") + self.show((start, end))
            for start, end in merged
        )
        return " ".join("".join(pieces).split())

    def retell(self, text: str) -> str:
        """A text about the story, such as a summary, with the placeholders that `show` prints."""
        if self.slots is None:
            return text
        return substitute(text, carried_over(text, self.text, self.slots), 0, len(text))

    def slots_in(self, span: SpanLike) -> list[Slot]:
        """The mentions that overlap `span` and are shown as placeholders."""
        (start, end), slots = _offsets(span), self.slots or []
        first = bisect_right(slots, start, key=lambda slot: slot.end)
        return slots[first : bisect_left(slots, end, key=lambda slot: slot.start)]

    def anonymise(self, entities: Iterable[Iterable[SpanLike]]) -> None:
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

    def pack(self) -> bytes:
        """The doc with its layers, but without the vocabulary that all docs share."""
        from spacy.tokens import DocBin

        return DocBin(store_user_data=True, docs=[self.doc]).to_bytes()

    def unpack(self, packed: bytes) -> None:
        from spacy.tokens import DocBin

        (self.doc,) = DocBin(store_user_data=True).from_bytes(packed).get_docs(english().vocab)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.text, self.prompt, self.slots, self.pack() if "doc" in vars(self) else None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.text, self.prompt, self.slots, packed = state
        if packed:
            self.unpack(packed)

    def _widened(self, span: SpanLike) -> tuple[int, int]:
        edges = [*_offsets(span), *(edge for slot in self.slots_in(span) for edge in slot[:2])]
        return min(edges), max(edges)


def _offsets(span: SpanLike) -> tuple[int, int]:
    return span if isinstance(span, tuple) else (span.start_char, span.end_char)
