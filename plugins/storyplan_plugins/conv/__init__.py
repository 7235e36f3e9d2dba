"""Announces the model of Fan et al. (2018, 2019) without importing it."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from storyplan import Backend, Component, LanguageModel, StoryplanError, hookimpl

_WIDTHS = r"^[1-9][0-9]*(,[1-9][0-9]*)*$"


class Conv(Backend):
    """Fan's convolutional seq2seq over words, trained from scratch: a network for each stage."""

    name = "conv"
    abilities = frozenset({"fit", "generate", "score"})
    takes_adapter = False

    embedding: int = Field(256, ge=1, description="The width of embeddings and of attention")
    encoder: str = Field("128,128,512", pattern=_WIDTHS, description="Its layers' widths")
    decoder: str = Field(
        "512,512,512,512,768,768,1024", pattern=_WIDTHS, description="Its layers' widths"
    )
    heads: int = Field(4, ge=1, description="Self-attention heads; the nth sees every nth word")
    positions: int = Field(2048, ge=16, description="Places that have an embedding of their own")
    dropout: float = Field(0.1, ge=0, lt=1, description="The share of states dropped in training")
    min_count: int = Field(10, ge=1, description="A rarer word is unknown")
    prompt_words: int = Field(19_025, ge=5, description="The largest vocabulary for prompts")
    story_words: int = Field(104_960, ge=5, description="The same for plans and stories")
    fusion: bool = Field(False, description="Freeze the networks of --run, and train over them")
    optimizer: Literal["nesterov", "adamw"] = Field(
        "nesterov", description="The paper's at a rate of 0.25, or AdamW at 0.001"
    )

    @model_validator(mode="after")
    def _heads_share_the_embedding(self) -> Self:
        if self.embedding % self.heads:
            raise ValueError("embedding must be a multiple of heads")
        return self

    def load(
        self, spec: str, revision: str | None, weights: Path | None, device: str
    ) -> LanguageModel:
        if spec != self.name:
            raise StoryplanError(
                f"There is no model {spec}. Write --model conv, and size it by --set."
            )
        from storyplan_plugins.conv.model import ConvModel

        return ConvModel(self, weights, device)


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Conv]
