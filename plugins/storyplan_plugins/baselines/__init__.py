"""The two baselines over GPT-2 that Fang et al. (2021) compare FIST with."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

from storyplan import Component, LanguageModel, PretrainedBackend, hookimpl

if TYPE_CHECKING:
    from storyplan_plugins.baselines.network import Network


class _Baseline(PretrainedBackend):
    abilities = frozenset({"fit", "generate", "score"})
    takes_adapter = False
    default_base = "openai-community/gpt2"

    @abstractmethod
    def architecture(self) -> type[Network]: ...

    def load(
        self, spec: str, revision: str | None, weights: Path | None, device: str
    ) -> LanguageModel:
        from storyplan_plugins.baselines.model import ConditionedModel

        return ConditionedModel(self.architecture(), self.base(spec), revision, weights, device)


class Psa(_Baseline):
    """GPT-2 with pseudo self-attention to its prompt and plans (Ziegler et al. 2019)."""

    name = "psa"

    def architecture(self) -> type[Network]:
        from storyplan_plugins.baselines.psa import PsaNetwork

        return PsaNetwork


class PlotMachines(_Baseline):
    """GPT-2 with a gated memory of its outline and earlier paragraphs (Rashkin et al. 2020)."""

    name = "plotmachines"

    def architecture(self) -> type[Network]:
        from storyplan_plugins.baselines.plotmachines import PlotMachinesNetwork

        return PlotMachinesNetwork


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Psa, PlotMachines]
