"""Announces the model of Fang et al. (2021) without importing it."""

from pathlib import Path

from storyplan import Backend, Component, LanguageModel, hookimpl

_GPT2 = "openai-community/gpt2"


class Delimited(Backend):
    """GPT-2, or delimited:NAME, with FIST's four learned delimiters in place of text headers."""

    name = "delimited"
    abilities = frozenset({"fit", "generate", "score"})
    takes_adapter = False

    def load(
        self, spec: str, revision: str | None, weights: Path | None, device: str
    ) -> LanguageModel:
        from storyplan_plugins.delimited.model import DelimitedModel

        return DelimitedModel(spec.partition(":")[2] or _GPT2, revision, weights, device)


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Delimited]
