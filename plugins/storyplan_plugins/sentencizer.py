"""Sentences by rule, with no model to load."""

from collections.abc import Sequence, Set
from typing import TYPE_CHECKING

from storyplan import Annotator, Component, hookimpl, sentence_spans, set_sentences, source_checksum

if TYPE_CHECKING:
    from spacy.tokens import Doc


class Sentencizer(Annotator):
    """Splits sentences at their closing marks and at line breaks."""

    name = "sentencizer"
    layers = frozenset({"sentences"})

    def fingerprint(self) -> str:
        return source_checksum(Sentencizer, sentence_spans)

    def annotate(self, docs: Sequence[Doc], layers: Set[str]) -> None:
        for doc in docs:
            set_sentences(doc, (start for start, _ in sentence_spans(doc.text)))


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Sentencizer]
