"""Annotators put layers on a story's one spaCy `Doc`."""

from abc import abstractmethod
from collections.abc import Sequence, Set
from typing import TYPE_CHECKING, ClassVar

from storyplan.component import Component

if TYPE_CHECKING:
    from spacy.tokens import Doc


class Annotator(Component):
    """Adds layers, such as "sentences", to tokenized stories."""

    layers: ClassVar[frozenset[str]]
    #: The layers that a doc must carry before this annotator gets it.
    needs: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def annotate(self, docs: Sequence[Doc], layers: Set[str]) -> None:
        """Set `layers`, which are among this annotator's own, on each doc."""

    def offers(self) -> Set[str]:
        """Override this if the options decide the layers."""
        return self.layers

    def check(self, text: str) -> str | None:
        """Refuse a story with `StoryplanError`, or return a warning about it, before any work."""
        return None

    def fingerprint(self) -> str | None:
        """Names the code and the models that the layers depend on. With None, none is cached."""
        return None
