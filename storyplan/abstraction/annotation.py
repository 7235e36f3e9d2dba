"""Annotators put layers on a story's one spaCy `Doc`."""

from abc import abstractmethod
from collections.abc import Callable, Sequence, Set
from functools import cache
from typing import TYPE_CHECKING, ClassVar

from storyplan.component import Component
from storyplan.errors import unknown
from storyplan.registry import Plugins

if TYPE_CHECKING:
    from spacy.tokens import Doc


class Annotator(Component):
    """Adds layers, such as "sentences", to tokenized stories."""

    layers: ClassVar[frozenset[str]]

    @abstractmethod
    def annotate(self, docs: "Sequence[Doc]", layers: Set[str]) -> None:
        """Set `layers`, which are among this annotator's own, on each doc."""


def annotators_for(needs: Set[str], plugins: Plugins) -> list[tuple[Annotator, Set[str]]]:
    """Annotators that cover `needs`, the most capable first, each with the layers it is to set."""
    annotators = [plugins.get(Annotator, name) for name in plugins.names(Annotator)]
    chosen: list[tuple[Annotator, Set[str]]] = []
    for annotator in sorted(annotators, key=lambda each: -len(each.layers & needs)):
        if layers := annotator.layers & needs:
            chosen.append((annotator, layers))
            needs -= layers
    if needs:
        offered = {layer for annotator in annotators for layer in annotator.layers}
        raise unknown("annotation layer", min(needs), offered)
    return chosen


def tokenize(text: str) -> "Doc":
    return _tokenizer()(text)


@cache
def _tokenizer() -> "Callable[[str], Doc]":
    import spacy

    return spacy.blank("en").tokenizer
