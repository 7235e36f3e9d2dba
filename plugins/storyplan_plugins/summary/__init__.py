"""The summary baseline of Fan et al. (2019)."""

from typing import Literal, Self

from pydantic import Field, JsonValue

from storyplan import Cache, Component, HubModel, Plan, Story, hookimpl, source_checksum
from storyplan_plugins.summary.extractive import central_sentences

DEFAULT_MODEL = "facebook/bart-large-cnn"


class Summary(Plan):
    """A few sentences that sum up the story, on one line."""

    name = "summary"
    one_line = True
    max_words = 300

    method: Literal["abstractive", "extractive"] = Field(
        "abstractive", description="extractive picks the story's own sentences, with no model"
    )
    sentences: int = Field(4, ge=1, le=50, description="Sentences in an extractive summary")
    model: str = Field(DEFAULT_MODEL, description="Any sequence-to-sequence model or its folder")
    beams: int = Field(4, ge=1, le=16, description="The width of the model's search")
    device: str = Field("auto", description="Where the model runs: auto, cpu, cuda, cuda:1 or mps")

    def level_options(self) -> dict[str, JsonValue]:
        # A run may move to a machine with other devices.
        return {key: value for key, value in super().level_options().items() if key != "device"}

    def for_example(self) -> Self:
        # One example is not worth fetching and loading a large model.
        return self.model_copy(update={"method": "extractive", "sentences": min(self.sentences, 3)})

    def hub_models(self) -> list[HubModel]:
        return [HubModel(self.model)] if self.method == "abstractive" else []

    def abstract(self, story: Story) -> str:
        if self.method == "extractive":
            return story.excerpt(central_sentences(story.text, self.sentences))
        # The model reads the real names, which it understands, and they are replaced afterwards.
        return self.parse(story.retell(self._written(story.text)))

    def parse(self, text: str) -> str:
        return " ".join(text.split())

    def _written(self, text: str) -> str:
        from storyplan_plugins.summary.abstractive import model_identity, summarise

        key = [source_checksum(Summary), model_identity(self.model), self.beams, text]
        if saved := Cache("summaries").get(key):
            return saved.decode()
        summary = summarise(text, self.model, self.beams, self.device)
        Cache("summaries").put(key, summary.encode())
        return summary


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Summary]
