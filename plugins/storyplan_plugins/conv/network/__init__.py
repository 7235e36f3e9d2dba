"""The convolutional seq2seq of Fan et al. (2018), alone or as a Fusion model."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from storyplan_plugins.conv.network.linear import Linear
from storyplan_plugins.conv.network.shape import Shape
from storyplan_plugins.conv.network.stack import HALVED, Stack
from storyplan_plugins.conv.network.strand import Strand


class Seq2Seq(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.encoder = Stack(shape.encoder, causal=False)
        self.decoder = Stack(shape.decoder, causal=True)
        self._readers = max(1, sum(layer.reads_source for layer in shape.decoder.layers))

    def forward(self, strands: Sequence[Strand]) -> Tensor:
        for strand in strands:
            if self not in strand.cache:
                strand.cache[self] = self._encoded(strand.source)
        return torch.as_tensor(self.decoder(strands, [each.cache[self] for each in strands])[0])

    def _encoded(self, source: Tensor) -> Tensor:
        no_verbs = torch.zeros_like(source, dtype=torch.bool)
        states, embedded = self.encoder([Strand(source, no_verbs, source[:0])])
        # Every decoder layer sends the encoder a slope, so their sum is scaled down.
        keys = states.detach().lerp(states, 1 / (2 * self._readers))
        return torch.stack([keys, (keys + embedded) * HALVED])


class Fusion(nn.Module):
    """Joins a second model's states to those of a frozen first, through gates."""

    def __init__(self, first: Shape) -> None:
        super().__init__()
        width = first.decoder.output
        self.first = Seq2Seq(first).requires_grad_(False)
        self.gates = Linear(2 * width, 2 * width)
        self.join = nn.Sequential(
            *(Linear(2 * width, 2 * width), nn.LayerNorm(2 * width), nn.GLU()),
            *(Linear(width, 2 * width), nn.LayerNorm(2 * width), nn.GLU()),
            *(Linear(width, width), nn.LayerNorm(width)),
        )

    def forward(self, states: Tensor, strands: Sequence[Strand]) -> Tensor:
        both = torch.cat([states, self.first(strands)], -1)
        return torch.as_tensor(self.join(both * self.gates(both).sigmoid()))


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, decoder = shape, shape.decoder
        self.seq2seq = Seq2Seq(shape)
        self.dropout = nn.Dropout(decoder.dropout)
        self.fusion = Fusion(shape.first) if shape.first else None
        self.head = Linear(decoder.output, decoder.words, 1 - decoder.dropout)

    def forward(self, strands: Sequence[Strand]) -> Tensor:
        """States (all new tokens, output), from which `head` gives the next word's logits."""
        states = self.dropout(self.seq2seq(strands))
        return torch.as_tensor(self.fusion(states, strands) if self.fusion else states)

    def fused(self) -> Network:
        """A new model of the same size, over this one."""
        second = Network(self.shape.model_copy(update={"first": self.shape}))
        second.get_submodule("fusion.first").load_state_dict(self.seq2seq.state_dict())
        return second
