"""Linear layers, which start at the scale that Gehring et al. (2017) derive."""

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm


class Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int, variance: float = 1.0) -> None:
        self._deviation = (variance / inputs) ** 0.5
        super().__init__(inputs, outputs)

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self._deviation)
        nn.init.zeros_(self.bias)


class GroupLinear(Linear):
    """A weight-normed layer for each group: (groups or 1, n, inputs) to (groups, n, outputs)."""

    def __init__(self, groups: int, inputs: int, outputs: int) -> None:
        super().__init__(inputs, groups * outputs)
        self._groups = groups
        weight_norm(self)

    def forward(self, input: Tensor) -> Tensor:
        groups = self._groups
        weight = self.weight.view(groups, -1, self.in_features)
        return torch.baddbmm(self.bias.view(groups, 1, -1), input.expand(groups, -1, -1), weight.mT)
