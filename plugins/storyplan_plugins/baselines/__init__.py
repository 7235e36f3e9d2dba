"""The two baselines over GPT-2 that Fang et al. (2021) compare FIST with."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

from storyplan import Backend, Component, LanguageModel, hookimpl

if TYPE_CHECKING:
    from storyplan_plugins.baselines.network import Network

GPT2 = "openai-community/gpt2"


class _Baseline(Backend):
    abilities = frozenset({"fit", "generate", "score"})
    takes_adapter = False

    @abstractmethod
    def architecture(self) -> "type[Network]": ...

    def load(
        self, spec: str, revision: str | None, weights: Path | None, device: str
    ) -> LanguageModel:
        from storyplan_plugins.baselines.model import ConditionedModel

        base = spec.partition(":")[2] or GPT2
        return ConditionedModel(self.architecture(), base, revision, weights, device)


class Psa(_Baseline):
    """GPT-2 with pseudo self-attention to its prompt and plans (Ziegler et al. 2019)."""

    name = "psa"

    def architecture(self) -> "type[Network]":
        from storyplan_plugins.baselines.psa import PsaNetwork

        return PsaNetwork


class PlotMachines(_Baseline):
    """GPT-2 with a gated memory of its outline and earlier paragraphs (Rashkin et al. 2020)."""

    name = "plotmachines"

    def architecture(self) -> "type[Network]":
        from storyplan_plugins.baselines.plotmachines import PlotMachinesNetwork

        return PlotMachinesNetwork


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Psa, PlotMachines]
