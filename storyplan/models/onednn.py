"""Faster float32 linear layers on x86 processors, for inference.

By default torch multiplies through MKL, which leaves much of an AMD processor idle. These are the
oneDNN kernels that `torch.compile` would choose, without its minutes of compiling.
"""

import platform

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

_TYPICAL_ROWS = 16


class _PackedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _TYPICAL_ROWS)
        self._bias = None if bias is None else bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs, self._weight, self._bias, "none", [], ""
        )
        return outputs


@torch.no_grad()
def pack_linear_layers(network: nn.Module) -> None:
    """Swap the layers in place, where oneDNN can serve. The network can't be trained after this."""
    if not (torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")):
        return
    for name in [name for name, _ in network.named_modules()]:
        layer = network.get_submodule(name)
        if isinstance(layer, nn.Linear | Conv1D) and layer.weight.device.type == "cpu":
            weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
            network.set_submodule(name, _PackedLinear(weight, layer.bias))
