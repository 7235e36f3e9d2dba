"""The settings of one training."""

from math import ceil
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from storyplan.errors import StoryplanError

#: Where training and scoring cut a story, as Fan et al. do.
MAX_WORDS = 1000


class Training(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    method: Literal["lora", "full"] = Field(
        default="lora", description="Train an adapter, or every weight"
    )
    rank: int = Field(default=8, ge=1, description="The adapter's rank")
    epochs: int = Field(default=1, ge=1, description="Passes over the stories")
    batch_size: int = Field(default=2, ge=1, description="Sequences in each update")
    learning_rate: float | None = Field(
        default=None, gt=0, description="The peak rate [default: 1e-3 for lora, 5e-5 for full]"
    )
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        default="auto", description="auto is bfloat16 where the hardware has it"
    )
    only: Literal["planner", "realizer"] | None = Field(
        default=None, description="Train a model for this stage alone"
    )
    learn_prompts: bool = Field(default=False, description="Put the prompts in the loss too")
    max_words: int = Field(
        default=MAX_WORDS, ge=0, description="Cut longer stories at a sentence; 0 keeps them whole"
    )
    valid_stories: int = Field(default=12, ge=0, description="Stories for the validation loss")
    seed: int = Field(default=0, ge=0, lt=2**63, description="Seeds the weights and the order")

    @property
    def peak_rate(self) -> float:
        return self.learning_rate or (1e-3 if self.method == "lora" else 5e-5)

    def updates(self, examples: int) -> int:
        return self.epochs * ceil(examples / self.batch_size)

    def in_full(self) -> Self:
        """These settings for a model that can take no adapter."""
        if self.method == "lora" and "method" in self.model_fields_set:
            raise StoryplanError("This model has new weights, so no adapter. Use --method full.")
        return self.model_copy(update={"method": "full"})
