"""The per-token loss that training and scoring share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from storyplan.errors import StoryplanError
from storyplan.models.base import NOT_A_NUMBER, Cost
from storyplan.models.tokens import FREE, Codec, Focus
from storyplan.models.window import Example, examples
from storyplan.segment import Layout

#: Logits are held for this many tokens at a time, however long the story.
_CPU_CHUNK, _GPU_CHUNK = 128, 2048
_LAYOUTS_AT_ONCE = 8


@dataclass(frozen=True)
class Loss:
    #: Tokens and their `Focus` roles [batch, length] to states [batch, length, width].
    trunk: Callable[[Tensor, Tensor], Tensor]
    #: States [n, width] to logits [n, vocabulary].
    head: torch.nn.Module
    device: torch.device
    #: Examples share a pass while they fit in this many tokens, padding included.
    tokens_per_pass: int

    def passes(self, batch: Sequence[Example]) -> Iterator[list[int]]:
        """The indices of `batch`, grouped by length."""
        order = sorted(range(len(batch)), key=lambda index: -len(batch[index].tokens))
        while order:
            size = max(1, self.tokens_per_pass // len(batch[order[0]].tokens))
            yield order[:size]
            order = order[size:]

    def __call__(self, batch: Sequence[Example]) -> Tensor:
        """Nats for each paid token of each example, flattened in order."""
        # Padding goes on the right, where causal attention never sees it.
        tokens = self._padded([example.tokens for example in batch], 0)
        paid = self._padded([example.owners for example in batch], FREE) != FREE
        roles = self._padded([example.roles for example in batch], Focus.NONE)
        states, targets = self.trunk(tokens[:, :-1], roles[:, :-1])[paid], tokens[:, 1:][paid]
        size = _CPU_CHUNK if self.device.type == "cpu" else _GPU_CHUNK
        chunks = zip(states.split(size), targets.split(size), strict=True)
        return torch.cat([self._chunk(*chunk) for chunk in chunks])

    def _chunk(self, states: Tensor, targets: Tensor) -> Tensor:
        """Logits are far larger than states, so none are kept for the backward pass."""
        if not states.requires_grad:
            return self._nats(states, targets)
        if any(weight.requires_grad for weight in self.head.parameters()):
            return torch.as_tensor(checkpoint(self._nats, states, targets, use_reentrant=False))
        # Each token's loss depends on its own state alone, so its slope can be taken at once.
        alone = states.detach().requires_grad_()
        nats = self._nats(alone, targets)
        (slopes,) = torch.autograd.grad(nats.sum(), alone)
        return nats.detach() + ((states - states.detach()) * slopes).sum(-1)

    def _nats(self, states: Tensor, targets: Tensor) -> Tensor:
        return cross_entropy(self.head(states).float(), targets, reduction="none")

    def _padded(self, rows: Sequence[np.ndarray], value: int) -> Tensor:
        tensors = [torch.from_numpy(row).long() for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=value).to(self.device)


def score(
    layouts: Iterable[Layout], codec: Codec, context: int, loss: Loss
) -> Iterator[list[Cost]]:
    layouts = iter(layouts)
    while group := list(islice(layouts, _LAYOUTS_AT_ONCE)):
        windows = [list(examples(codec.encode(layout, exact=True), context)) for layout in group]
        losses = iter(_token_losses([example for each in windows for example in each], loss))
        for layout, each in zip(group, windows, strict=True):
            nats, counts = np.zeros(len(layout)), np.zeros(len(layout), int)
            for example in each:
                owners = example.owners[example.owners != FREE]
                np.add.at(nats, owners, next(losses))
                np.add.at(counts, owners, 1)
            yield list(map(Cost, nats.tolist(), counts.tolist(), strict=True))


def paid_tokens(batch: Iterable[Example]) -> int:
    return sum(int((example.owners != FREE).sum()) for example in batch)


@torch.no_grad()
def _token_losses(batch: Sequence[Example], loss: Loss) -> list[np.ndarray]:
    losses: dict[int, Tensor] = {}
    for indices in loss.passes(batch):
        flat = loss([batch[index] for index in indices]).cpu()
        if flat.isnan().any():
            raise StoryplanError(NOT_A_NUMBER)
        parts = flat.split([paid_tokens([batch[index]]) for index in indices])
        losses.update(zip(indices, parts, strict=True))
    return [losses[index].numpy() for index in range(len(batch))]
