"""Small layers, and batches of spans."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

#: Below any real score, yet safe to add and to exponentiate.
NEVER = -1e4
DROPOUT = 0.2


class Rows(NamedTuple):
    """Spans of words, padded to one length."""

    #: (rows,): which of the spans these are.
    numbers: Tensor
    #: (rows, length): each place's word. Padding repeats the span's last.
    words: Tensor
    #: (rows, length): False for padding.
    real: Tensor


def in_rows(spans: Tensor, size: int) -> Iterator[Rows]:
    """`spans`, of shape (n, 2), in batches of like length."""
    lengths = spans[:, 1] - spans[:, 0]
    if len(spans):
        for numbers in lengths.argsort(stable=True).tensor_split(-(-len(spans) // size)):
            # A kernel is compiled for each new shape, so lengths come in steps.
            words = spans[numbers, :1] + torch.arange(-(-int(lengths[numbers[-1]]) // 4) * 4)
            ends = spans[numbers, 1:]
            yield Rows(numbers, words.minimum(ends - 1), words < ends)


class BothWays(nn.Module):
    """A bidirectional LSTM that padding can't reach. Packing the rows would be much slower."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(inputs, outputs // 2, batch_first=True)
        self.back = nn.LSTM(inputs, outputs // 2, batch_first=True)

    def forward(self, inputs: Tensor, real: Tensor) -> Tensor:
        count, length = real.shape
        places = (real.sum(1, keepdim=True) - 1 - torch.arange(length)) % length
        order = places + length * torch.arange(count)[:, None]
        backwards = self.back(pick(inputs.flatten(0, 1), order))[0]
        return torch.cat([self.ahead(inputs)[0], pick(backwards.flatten(0, 1), order)], -1)


class Features(nn.Module):
    """The sum of one learned vector for each of several small whole numbers."""

    def __init__(self, sizes: list[int], width: int) -> None:
        super().__init__()
        self.offsets = torch.tensor([0, *sizes[:-1]]).cumsum(0)
        self.vectors = nn.Parameter(torch.zeros(sum(sizes), width))

    def forward(self, *values: Tensor) -> Tensor:
        rows = torch.stack(torch.broadcast_tensors(*values), -1).long() + self.offsets
        summed = nn.functional.embedding_bag(rows.flatten(0, -2), self.vectors, mode="sum")
        return torch.unflatten(summed, 0, rows.shape[:-1])


def pick(vectors: Tensor, rows: Tensor) -> Tensor:
    """`vectors[rows]`, by the kernel with the faster gradient."""
    return torch.unflatten(vectors.index_select(0, rows.flatten()), 0, rows.shape)


def dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.GELU())


_STEPS = torch.tensor([0, 1, 2, 3, 4, 6, 9, 14, 22, 36, 64])
DISTANCES = len(_STEPS) + 1


def bucket(distances: Tensor) -> Tensor:
    """Exact when near and coarse when far, in `DISTANCES` steps."""
    return torch.bucketize(distances.abs(), _STEPS)
