"""A story's layers as plain data, which `storyplan annotate` writes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from storyplan.abstraction.annotation import Annotation
from storyplan.abstraction.layers import LAYERS
from storyplan.abstraction.story import Story
from storyplan.component import uses_model
from storyplan.corpus.stories import Entry, Stories, as_record, entries
from storyplan.errors import unknown
from storyplan.registry import Plugins
from storyplan.shards import Job, Work, Workers

if TYPE_CHECKING:
    from spacy.tokens import Span

FORMAT = 1


@dataclass(frozen=True)
class Annotated:
    id: str
    story: Story
    layers: tuple[str, ...]

    def fields(self) -> dict[str, Any]:
        """A span is `[start, end)` in characters of "text"."""
        head = {"format": FORMAT, "id": self.id, "text": self.story.text}
        return head | {layer: _DATA[layer](self.story) for layer in self.layers}

    def sections(self) -> list[tuple[str, str]]:
        shown = [(layer, "\n".join(_LINES[layer](self.story))) for layer in self.layers]
        return [(f"story {self.id}", self.story.text), *shown]


def annotate(
    records: Stories,
    layers: Iterable[str] = LAYERS,
    plugins: Plugins | None = None,
    *,
    split: str = "all",
    limit: int | None = None,
    workers: Workers = None,
) -> Work[Annotated]:
    """Each story with `layers`, streamed."""
    names = layers.lower().replace(",", " ").split() if isinstance(layers, str) else list(layers)
    for name in names or [""]:
        if name not in LAYERS:
            raise unknown("annotation layer", name, LAYERS)
    wanted = tuple(layer for layer in LAYERS if layer in names)
    return Work(_Annotating(wanted, plugins or Plugins()), entries(records, split, limit), workers)


@dataclass(frozen=True)
class _Annotating(Job[Entry, Annotated]):
    layers: tuple[str, ...]
    plugins: Plugins

    @cached_property
    def annotation(self) -> Annotation:
        return Annotation(self.layers, self.plugins)

    def __call__(self, items: Iterable[Entry]) -> Iterator[Annotated]:
        for record, story in self.annotation.stories(map(as_record, items)):
            yield Annotated(record.id, story, self.layers)

    def identity(self) -> object:
        return self.layers, self.plugins.fingerprint(), self.annotation.identity()

    def uses_model(self) -> bool:
        return uses_model(*self.annotation.annotators)


def _span(span: Span) -> list[int]:
    return [span.start_char, span.start_char + len(span.text.rstrip())]


def _line(span: Span) -> str:
    return " ".join(span.text.split())


_DATA: dict[str, Callable[[Story], list[Any]]] = {
    "sentences": lambda story: [_span(sentence) for sentence in story.doc.sents],
    "tags": lambda story: [
        {"span": [t.idx, t.idx + len(t)], "pos": t.pos_, "tag": t.tag_, "lemma": t.lemma_}
        for t in story.doc
        if not t.is_space
    ],
    "entities": lambda story: [{"label": e.label_, "span": _span(e)} for e in story.doc.ents],
    "frames": lambda story: [
        {"verb": _span(verb), "args": [{"role": a.label_, "span": _span(a)} for a in arguments]}
        for verb, arguments in story.frames
    ],
    "clusters": lambda story: [list(map(_span, cluster)) for cluster in story.clusters],
    "kept": lambda story: list(map(_span, story.kept)),
}
_LINES: dict[str, Callable[[Story], Iterable[str]]] = {
    "sentences": lambda story: map(_line, story.doc.sents),
    "tags": lambda story: [" ".join(f"{t}/{t.pos_}" for t in story.doc if not t.is_space)],
    "entities": lambda story: (f"{each.label_}: {_line(each)}" for each in story.doc.ents),
    "frames": lambda story: (
        " ".join([verb.text, *(f"[{each.label_} {_line(each)}]" for each in arguments)])
        for verb, arguments in story.frames
    ),
    "clusters": lambda story: (", ".join(map(_line, cluster)) for cluster in story.clusters),
    "kept": lambda story: [story.excerpt(story.kept)],
}
