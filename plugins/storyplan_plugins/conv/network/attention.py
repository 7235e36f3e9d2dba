"""Attention to the source, and the gated multi-scale self-attention of Fan et al. (2018)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from storyplan_plugins.conv.network.linear import GroupLinear, Linear
from storyplan_plugins.conv.network.shape import Heads
from storyplan_plugins.conv.network.strand import Strand, parted


class Attention(nn.Module):
    def __init__(self, embedding: int, width: int, heads: Heads) -> None:
        super().__init__()
        self._heads, size = heads.count, embedding // heads.count
        self.query, self.key, self.value = (_projection(embedding, heads) for _ in range(3))
        self.each = GroupLinear(heads.count, size, size) if heads.downsampled else nn.Identity()
        self.out = GroupLinear(1, embedding, width)

    def pairs(self, keys: Tensor, values: Tensor) -> Tensor:
        """From (n, embedding) each to (2, heads, n, size)."""
        return torch.stack([self._by_head(self.key, keys), self._by_head(self.value, values)])

    def forward(
        self,
        queries: Tensor,
        strands: Sequence[Strand],
        pairs: Sequence[Tensor],
        masks: Sequence[Tensor | None],
    ) -> Tensor:
        """From (n, embedding) to (n, width). Each strand has its own `pairs` and mask."""
        shares = parted(self._by_head(self.query, queries), strands)
        read = [
            scaled_dot_product_attention(own[None], pair[:1], pair[1:], mask)[0]
            for (_, own), pair, mask in zip(shares, pairs, masks, strict=True)
        ]
        merged = self.each(torch.cat(read, 1)).transpose(0, 1).flatten(1)
        return torch.as_tensor(self.out(merged[None])[0])

    def _by_head(self, projection: nn.Module, states: Tensor) -> Tensor:
        by_group: Tensor = projection(states[None])
        return by_group.transpose(0, 1).reshape(len(states), self._heads, -1).transpose(0, 1)


class SourceAttention(nn.Module):
    def __init__(self, embedding: int, width: int, heads: Heads, dropout: float) -> None:
        super().__init__()
        self.query = Linear(width, embedding, 1 - dropout)
        self.attention = Attention(embedding, width, heads)

    def forward(
        self, states: Tensor, embedded: Tensor, strands: Sequence[Strand], sources: Sequence[Tensor]
    ) -> Tensor:
        """Each of `sources` is the encoder's keys and values: (2, source length, embedding)."""
        for strand, source in zip(strands, sources, strict=True):
            if self not in strand.cache:
                strand.cache[self] = self.attention.pairs(*source)
        pairs = [strand.cache[self] for strand in strands]
        read = self.attention(self.query(states) + embedded, strands, pairs, [None] * len(pairs))
        return torch.as_tensor(states + read)


class SelfAttention(nn.Module):
    def __init__(self, embedding: int, width: int, heads: Heads) -> None:
        super().__init__()
        self.query, self.key, self.value = (Linear(width, embedding) for _ in range(3))
        self.attention = Attention(embedding, width, heads)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, strands: Sequence[Strand], masks: Sequence[Tensor]) -> Tensor:
        new = self.attention.pairs(self.key(states), self.value(states))
        pairs = [strand.extend(self, own, zeros=1) for strand, own in parted(new, strands)]
        read = self.attention(self.query(states), strands, pairs, masks)
        return torch.as_tensor(self.norm(states + read))


def sight(strand: Strand, heads: Heads) -> Tensor:
    """What each head sees from each new place: (1, heads, new, 1 + length).

    The first column is a zero vector. A row with nothing at all to see would have no softmax.
    """
    everywhere = torch.arange(len(strand.tokens), device=strand.tokens.device)
    strides = [number + 1 if heads.downsampled else 1 for number in range(heads.count)]
    kinds = [everywhere % stride == 0 for stride in strides]
    if heads.verbs:
        kinds[-1] = strand.verbs
    seen = torch.stack(kinds)[:, None] & (everywhere < strand.places[:, None])
    zero = torch.ones_like(seen[..., :1])
    if heads.verbs:
        zero[-1] = ~seen[-1].any(-1, keepdim=True)
    return torch.cat([zero, seen], -1)[None]


def _projection(embedding: int, heads: Heads) -> nn.Module:
    groups = heads.count if heads.downsampled else 1
    size = embedding // groups
    if not heads.projected:
        return nn.Identity()
    if not heads.gated:
        return GroupLinear(groups, embedding, size)
    return nn.Sequential(
        GroupLinear(groups, embedding, 4 * size),
        nn.GLU(),
        GroupLinear(groups, 2 * size, 2 * size),
        nn.GLU(),
        GroupLinear(groups, size, size),
    )
