"""Gated convolutions over embedded words: the encoder, and with attention the decoder."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import glu, pad

from storyplan_plugins.conv.network.attention import SelfAttention, SourceAttention, sight
from storyplan_plugins.conv.network.linear import Linear
from storyplan_plugins.conv.network.shape import Layer, Side
from storyplan_plugins.conv.network.strand import Strand, parted

#: Keeps the variance of a sum of two.
HALVED = 0.5**0.5


class Block(nn.Module):
    def __init__(self, inputs: int, layer: Layer, side: Side, causal: bool) -> None:
        super().__init__()
        self._kernel, self._causal = layer.kernel, causal
        width, embedding = layer.width, side.embedding
        self.residual = nn.Identity() if inputs == width else Linear(inputs, width)
        self.dropout = nn.Dropout(side.dropout)
        self.convolution = Linear(inputs * layer.kernel, 2 * width, 4 * (1 - side.dropout))
        self.source = (
            SourceAttention(embedding, width, side.source_heads, side.dropout)
            if layer.reads_source
            else None
        )
        self.own = SelfAttention(embedding, width, side.own_heads) if layer.reads_itself else None

    def forward(
        self,
        inputs: Tensor,
        embedded: Tensor,
        strands: Sequence[Strand],
        sources: Sequence[Tensor],
        masks: Sequence[Tensor],
    ) -> Tensor:
        windows = [self._windows(*each) for each in parted(self.dropout(inputs), strands)]
        states = glu(self.convolution(torch.cat(windows)))
        if self.source:
            states = self.source(states, embedded, strands, sources)
        if self.own:
            states = self.own(states, strands, masks)
        return torch.as_tensor((states + self.residual(inputs)) * HALVED)

    def _windows(self, strand: Strand, new: Tensor) -> Tensor:
        """What the kernel covers at each new place: (new, inputs * kernel)."""
        kernel = self._kernel
        if self._causal:
            padded = strand.extend(self, new, zeros=kernel - 1)[strand.start :]
        else:
            padded = pad(new, (0, 0, (kernel - 1) // 2, kernel // 2))
        return padded.unfold(0, kernel, 1).flatten(1)


class Stack(nn.Module):
    def __init__(self, side: Side, causal: bool) -> None:
        super().__init__()
        self.side = side
        self.words = _embedding(side.words, side.embedding)
        self.places = _embedding(side.positions, side.embedding)
        self.dropout = nn.Dropout(side.dropout)
        widths = [side.layers[0].width, *(layer.width for layer in side.layers)]
        self.into = Linear(side.embedding, widths[0], 1 - side.dropout)
        self.blocks = nn.ModuleList(
            Block(inputs, layer, side, causal)
            for inputs, layer in zip(widths, side.layers, strict=False)
        )
        self.out = Linear(widths[-1], side.output)

    def forward(
        self, strands: Sequence[Strand], sources: Sequence[Tensor] = ()
    ) -> tuple[Tensor, Tensor]:
        """The new tokens' states (n, output) and embeddings (n, embedding)."""
        side = self.side
        tokens = torch.cat([strand.tokens[strand.start :] for strand in strands])
        places = torch.cat([strand.places for strand in strands]).clamp(max=side.positions - 1)
        embedded = self.dropout(self.words(tokens) + self.places(places))
        looks_back = any(layer.reads_itself for layer in side.layers)
        masks = [sight(strand, side.own_heads) for strand in strands if looks_back]
        states = self.into(embedded)
        for block in self.blocks:
            states = block(states, embedded, strands, sources, masks)
        return self.out(states), embedded


def _embedding(count: int, width: int) -> nn.Embedding:
    return nn.Embedding(count, width, _weight=0.1 * torch.randn(count, width))
