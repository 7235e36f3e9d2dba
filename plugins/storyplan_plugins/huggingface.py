"""Announces the default back end without importing it."""

from pathlib import Path

from storyplan import Backend, Component, LanguageModel, hookimpl


class HuggingFace(Backend):
    """Any causal language model, by its name on the Hugging Face hub or its folder."""

    name = "hf"
    abilities = frozenset({"fit", "generate", "score"})

    def load(
        self, spec: str, revision: str | None, weights: Path | None, device: str
    ) -> LanguageModel:
        from storyplan.models.huggingface import HuggingFaceModel

        return HuggingFaceModel(spec.removeprefix("hf:"), revision, weights, device)


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [HuggingFace]
