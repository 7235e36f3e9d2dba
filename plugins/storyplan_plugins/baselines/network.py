"""GPT-2's layers, run over several texts at once, each under a condition of its own.

A "pair" is one layer's keys and values: [2, heads, length, size].
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from storyplan import Segment
from storyplan.toolkit import Codec, Layout, Row


@dataclass(frozen=True, eq=False)
class Condition:
    """What a segment is told, other than through GPT-2's input tokens."""

    tokens: Tensor
    #: A vector for each earlier paragraph.
    paragraphs: Sequence[Tensor] = ()


@dataclass
class Cache:
    """A row's `cache`."""

    #: What each layer's self-attention sees. The text's tokens are added as they come.
    pairs: list[Tensor]
    #: How many entries of each pair come before the text's.
    ahead: int = 0
    #: For each layer, a pair that is attended to apart from the text.
    memory: Sequence[Tensor] = ()
    #: Stands in for the first token's embedding.
    opening: Tensor | None = None


class Network(nn.Module, ABC):
    def __init__(self, gpt2: Any, codec: Codec) -> None:
        super().__init__()
        self.gpt2: Any = gpt2
        self._codec = codec
        self.width: int = gpt2.config.n_embd
        self._projections = nn.ModuleList(nn.Linear(self.width, 2 * self.width) for _ in gpt2.h)

    @abstractmethod
    def divide(self, before: Layout, segment: Segment) -> tuple[Layout, Condition]:
        """What comes `before` a segment: the part that GPT-2 reads as text, and the condition."""

    @abstractmethod
    def start(self, condition: Condition) -> Cache:
        """The cache of a text that has no tokens yet."""

    def forward(self, rows: Sequence[Row]) -> Tensor:
        """States [tokens, width] for the tokens that the rows have not cached, in one sequence."""
        states = self.gpt2.drop(torch.cat([self._embedded(row) for row in rows]))
        for layer, block in enumerate(self.gpt2.h):
            states = states + self._attended(layer, block.ln_1(states), rows)
            states = states + block.mlp(block.ln_2(states))
        return torch.as_tensor(self.gpt2.ln_f(states))

    def _embedded(self, row: Row) -> Tensor:
        vectors: Tensor = self.gpt2.wte(self._tensor(row.tokens[row.cached :]))
        if not row.cached and row.cache.opening is not None:
            vectors = torch.cat([row.cache.opening[None], vectors[1:]])
        places: Tensor = self.gpt2.wpe.weight[row.cached : len(row.tokens)]
        return vectors + places

    def _attended(self, layer: int, states: Tensor, rows: Sequence[Row]) -> Tensor:
        attention, outputs = self.gpt2.h[layer].attn, []
        for row, part in zip(rows, attention.c_attn(states).split(new_counts(rows)), strict=True):
            new, kept = self._by_head(part), row.cache.ahead + row.cached
            pair = torch.cat([row.cache.pairs[layer][:, :, :kept], new[1:]], dim=2)
            row.cache.pairs[layer] = pair
            mask = torch.ones(len(part), pair.shape[2], dtype=torch.bool, device=pair.device)
            outputs.append(self._look_up(layer, new[:1], pair, mask.tril(kept)))
        return torch.as_tensor(attention.resid_dropout(attention.c_proj(torch.cat(outputs))))

    def _look_up(self, layer: int, queries: Tensor, pair: Tensor, mask: Tensor | None) -> Tensor:
        """Queries [1, heads, length, size] to their answers [length, width]."""
        attention = self.gpt2.h[layer].attn
        dropout = attention.attn_dropout.p if self.training else 0.0
        answers = scaled_dot_product_attention(
            queries, pair[:1], pair[1:], mask, dropout, scale=attention.scaling
        )
        return answers[0].transpose(0, 1).flatten(1)

    def _pairs(self, vectors: Tensor) -> list[Tensor]:
        """A condition's vectors [slots, width] as a pair for each layer."""
        return [self._by_head(project(vectors)) for project in self._projections]

    def _by_head(self, vectors: Tensor) -> Tensor:
        """[length, parts * width] as [parts, heads, length, size]."""
        heads = self.gpt2.config.n_head
        return vectors.view(len(vectors), -1, heads, self.width // heads).permute(1, 2, 0, 3)

    def _tokens(self, segments: Layout) -> Tensor:
        return self._tensor(self._codec.encode(segments).tokens)

    def _tensor(self, tokens: list[int]) -> Tensor:
        return torch.tensor(tokens, device=self.gpt2.device)


def new_counts(rows: Sequence[Row]) -> list[int]:
    return [len(row.tokens) - row.cached for row in rows]
