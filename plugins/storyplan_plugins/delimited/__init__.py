"""Announces the model of Fang et al. (2021) without importing it."""

from pathlib import Path

from storyplan import Component, LanguageModel, PretrainedBackend, hookimpl


class Delimited(PretrainedBackend):
    """GPT-2, or delimited:NAME, with FIST's four learned delimiters in place of text headers."""

    name = "delimited"
    abilities = frozenset({"fit", "generate", "score"})
    takes_adapter = False
    default_base = "openai-community/gpt2"

    def load(
        self, spec: str, revision: str | None, weights: Path | None, device: str
    ) -> LanguageModel:
        from storyplan_plugins.delimited.model import DelimitedModel

        return DelimitedModel(self.base(spec), revision, weights, device)


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Delimited]
