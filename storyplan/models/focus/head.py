"""The focus head's weights in torch, and their place in a transformers model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from storyplan.errors import StoryplanError
from storyplan.models.focus import FOCUS_FILE, SIZE, FocusAttention
from storyplan.models.hub import loading


class FocusHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, SIZE, bias=False)
        self.pair = nn.Linear(width, 2 * SIZE, bias=False)
        self.out = nn.Linear(SIZE, width, bias=False)
        # So that an untrained head changes nothing.
        nn.init.zeros_(self.out.weight)

    @classmethod
    def load(cls, folder: Path | None) -> Self | None:
        with loading(str(folder)):
            if not (found := FocusAttention.load(folder)):
                return None
            head = cls(len(found.weights["out.weight"]))
            head.load_state_dict({name: torch.tensor(each) for name, each in found.weights.items()})
        return head

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / FOCUS_FILE)

    @property
    def attention(self) -> FocusAttention:
        return FocusAttention(dict(self.named_parameters()), torch)


@contextmanager
def changing_states(network: Any, change: Callable[[Tensor], Tensor]) -> Iterator[None]:
    """Pass a transformers model's last hidden states (batch, length, width) through `change`."""
    calls = []

    def hook(module: nn.Module, inputs: object, output: Any) -> None:
        output.last_hidden_state = change(output.last_hidden_state)
        calls.append(module)

    with network.get_decoder().register_forward_hook(hook):
        yield
    if not calls:
        raise StoryplanError(
            "This model's architecture can't take a side head, such as verb attention. Turn that "
            "off with its plan's option."
        )
