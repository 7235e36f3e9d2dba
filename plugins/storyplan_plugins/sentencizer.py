"""Sentences by rule, with no model to load."""

from collections.abc import Iterator, Sequence, Set
from typing import TYPE_CHECKING, Any

from storyplan import Annotator, Component, hookimpl, sentence_ends

if TYPE_CHECKING:
    from spacy.tokens import Doc


class Sentencizer(Annotator):
    """Splits sentences at their closing marks and at line breaks."""

    name = "sentencizer"
    layers = frozenset({"sentences"})

    def annotate(self, docs: "Sequence[Doc]", layers: Set[str]) -> None:
        import numpy as np

        for doc in docs:
            # One assignment for all tokens: spaCy scans the whole doc for each single one.
            column: Any = np.where(list(_starts(doc)), 1, -1).astype(np.uint64)
            doc.from_array(["SENT_START"], column)


def _starts(doc: "Doc") -> Iterator[bool]:
    ends, due = set(sentence_ends(doc.text)), False
    for token in doc:
        yield token.i == 0 or (due and not token.is_space)
        due = token.idx + len(token) in ends or (token.is_space and (due or "\n" in token.text))


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Sentencizer]
