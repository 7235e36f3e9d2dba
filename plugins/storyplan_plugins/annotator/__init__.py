"""The bundled annotator: spaCy components over one small encoder. README.md is its card."""

import re
from collections.abc import Sequence, Set
from typing import TYPE_CHECKING

from storyplan import (
    Annotator,
    Component,
    HubModel,
    StoryplanError,
    hookimpl,
    quotations,
    source_checksum,
)
from storyplan_plugins import neural, pronouns

if TYPE_CHECKING:
    from spacy.tokens import Doc

ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
REVISION = "a50ef00143b4d5391434df20ae11632588ac25be"
MAX_WORDS, MAX_CHARACTERS = 100_000, 1_000_000
_LATIN = re.compile(r"[A-Za-zÀ-ɏ]")


class NeuralAnnotator(Annotator):
    """Tags, names, semantic roles, coreference and compression for English, in one pass."""

    name = "storyplan"
    layers = frozenset({"tags", "entities", "frames", "clusters", "kept"})
    needs = ("sentences",)

    def check(self, text: str) -> str | None:
        if (words := len(text.split())) > MAX_WORDS or len(text) > MAX_CHARACTERS:
            raise StoryplanError(
                f"It has {words:,} words and {len(text):,} characters, and the limits are "
                f"{MAX_WORDS:,} and {MAX_CHARACTERS:,}. Split it into chapters."
            )
        if 2 * len(_LATIN.findall(text)) < sum(map(str.isalpha, text)):
            return "the annotator is made for English, so it will find little in another script."
        return None

    def hub_models(self) -> list[HubModel]:
        return [HubModel(ENCODER, REVISION)]

    def fingerprint(self) -> str:
        return source_checksum(NeuralAnnotator, quotations, neural, pronouns)

    def annotate(self, docs: Sequence[Doc], layers: Set[str]) -> None:
        from storyplan_plugins.annotator.components import COMPONENTS

        for doc in docs:
            for layer in sorted(layers):
                COMPONENTS[layer](doc)


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [NeuralAnnotator]
