"""One sequence's part in a pass.

A pass lays its sequences end to end, so nothing is padded. Training starts each with an empty
cache, and writing keeps the cache, so both run the same code.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Strand:
    #: (length,): all of them, cached or not.
    tokens: Tensor
    #: (length,): which of them are verbs.
    verbs: Tensor
    #: (source length,)
    source: Tensor
    #: How many tokens the cache holds. What it has beyond them is dropped.
    start: int = 0
    cache: dict[object, Tensor] = field(default_factory=dict)

    @property
    def places(self) -> Tensor:
        """Those of the new tokens."""
        return torch.arange(self.start, len(self.tokens), device=self.tokens.device)

    def extend(self, layer: object, new: Tensor, zeros: int) -> Tensor:
        """Add (..., new, width) to a layer's cache, which opens with `zeros`, and return it all."""
        if self.start:
            held = self.cache[layer][..., : zeros + self.start, :]
        else:
            held = new.new_zeros(*new.shape[:-2], zeros, new.shape[-1])
        self.cache[layer] = torch.cat([held, new], -2)
        return self.cache[layer]


def parted(states: Tensor, strands: Sequence[Strand]) -> list[tuple[Strand, Tensor]]:
    """Each strand with its share of (..., all new tokens, width)."""
    counts = [len(strand.tokens) - strand.start for strand in strands]
    return list(zip(strands, states.split(counts, -2), strict=True))
