"""The entity filler of Fan et al. (2019), section 4.2. README.md is its card."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Self

from pydantic import Field, PrivateAttr

from storyplan import (
    Character,
    Component,
    EntityFiller,
    EntityLevel,
    HubModel,
    Record,
    StoryplanError,
    find_placeholders,
    first_mentions,
    hookimpl,
    read_cast,
)
from storyplan_plugins.filler.characters import with_names_in_plans, with_names_in_prompt
from storyplan_plugins.filler.setting import Context, Hidden, Setting, Vocabulary

if TYPE_CHECKING:
    from storyplan_plugins.filler.reading import Reading

ENCODER = "distilbert/distilbert-base-uncased"
REVISION = "12040accade4e8a0f71eabdb258fecc2e7e948be"


class Pointer(EntityFiller):
    """Points at a pronoun or an earlier mention, or spells a new one."""

    name = "pointer"

    vocabulary: Vocabulary = Field("char", description="What a new mention is spelled in")
    context: Context = Field("full", description="What is read beyond a mention's own window")
    pointer: bool = Field(True, description="With false, every mention is spelled")
    predictor: bool = Field(True, description="Mix the encoder's word predictor into `char` scores")
    weights: Path | None = Field(None, description="A file made by recipes/filler")

    _hidden: Hidden = PrivateAttr(Hidden())

    def hub_models(self) -> list[HubModel]:
        return [HubModel(ENCODER, REVISION)]

    def serving(self, level: EntityLevel) -> Self:
        filler = self.model_copy()
        filler._hidden = Hidden.by(level)
        return filler

    def cast(self, draft: Record, given: Sequence[Character]) -> Sequence[Character]:
        return with_names_in_plans(given, draft)

    def fill(self, draft: Record, text: str, random: Random) -> list[str]:
        if not find_placeholders(text):
            return []
        from storyplan_plugins.filler.writing import write_mentions

        given = read_cast(draft.cast)
        cast = with_names_in_prompt(given, draft.prompt)
        return write_mentions(self._read(text), cast, len(given), random)

    def score(self, record: Record, text: str) -> float:
        if not record.mentions:
            return 0.0
        words = self._words(record)
        firsts = first_mentions(mention.entity for mention in record.mentions)
        paid = firsts if self._hidden.same_words else range(len(words))
        costs = self._read(text).nats(words, {at: [words[at]] for at in paid})
        return sum(nats for (nats,) in costs.values())

    def score_candidates(
        self, record: Record, text: str, candidates: Mapping[int, Sequence[str]]
    ) -> Mapping[int, Sequence[float]]:
        return self._read(text).nats(self._words(record), candidates) if candidates else {}

    def _read(self, text: str) -> Reading:
        from storyplan_plugins.filler.reading import Reading
        from storyplan_plugins.filler.weights import load_network

        setting = Setting(self._hidden, self.vocabulary, self.context, self.pointer, self.predictor)
        return Reading(load_network(self.weights), text, setting)

    def _words(self, record: Record) -> list[str]:
        if self._hidden.same_words and not record.has_same_words():
            raise StoryplanError("The level has `same_words`, but one placeholder's words differ.")
        return [mention.text for mention in record.mentions]


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Pointer]
