"""All that a training needs to go on as if it had never stopped."""

from dataclasses import dataclass, field
from pathlib import Path
from pickle import UnpicklingError
from time import monotonic
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from storyplan.errors import StoryplanError
from storyplan.storage import replacing
from storyplan.training.team import Team

SECONDS_BETWEEN = 20.0
#: Large checkpoints are spaced out, so that saving takes a twentieth of the time at most.
WORK_PER_SAVE = 20


@dataclass
class Checkpoint:
    path: Path
    parameters: list[Tensor]
    optimizer: Optimizer
    team: Team
    step: int = 0
    #: The validation loss by step.
    validation: dict[int, float] = field(default_factory=dict)
    _due: float = 0.0

    def load(self) -> None:
        if not (state := self.team.by_leader(self._read)):
            return
        with torch.no_grad():
            for parameter, saved in zip(self.parameters, state["parameters"], strict=True):
                parameter.copy_(saved)
        self.optimizer.load_state_dict(state["optimizer"])
        self.step, self.validation = state["step"], state["validation"]

    def save_if_due(self) -> None:
        start = monotonic()
        if start < self._due or not self.team.leads:
            return
        state = {
            "parameters": [parameter.detach() for parameter in self.parameters],
            "optimizer": self.optimizer.state_dict(),
            "step": self.step,
            "validation": self.validation,
        }
        with replacing(self.path, locked=True) as path, path.open("wb") as file:
            torch.save(state, file)
        self._due = monotonic() + max(SECONDS_BETWEEN, WORK_PER_SAVE * (monotonic() - start))

    def _read(self) -> Any:
        if not self.path.exists():
            return None
        try:
            return torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, UnpicklingError, EOFError, OSError) as error:
            raise StoryplanError(f"{self.path} is damaged. Delete it to train afresh.") from error
