"""A side head that attends only to a plan's focus words: the verb attention of Fan et al. (2019).

It adds to the model's last hidden states, so the model's own layers and cache are left alone.
The arithmetic runs on numpy and torch alike, so that writing on a CPU need not import torch.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file

from storyplan.models.tokens import Focus

FOCUS_FILE = "focus.safetensors"
SIZE = 64
#: Of numpy or of torch.
Array = Any


class Memory(NamedTuple):
    """The focus tokens that a sequence has had so far."""

    #: (tokens,)
    places: Array
    #: (tokens, 2 * size): keys and values.
    pairs: Array

    def before(self, place: int) -> Memory:
        return Memory(self.places[self.places < place], self.pairs[self.places < place])


@dataclass(frozen=True)
class FocusAttention:
    weights: Mapping[str, Array]
    arrays: ModuleType = np

    @classmethod
    def load(cls, folder: Path | None) -> Self | None:
        """The head among a run's weights, if they have one."""
        found = folder and (folder / FOCUS_FILE).exists()
        return cls(load_file(folder / FOCUS_FILE)) if folder and found else None

    def __call__(
        self, states: Array, roles: Sequence[int], start: int = 0, memory: Memory | None = None
    ) -> tuple[Array, Memory]:
        """New `states` (tokens, width) for one sequence's places from `start` on."""
        arrays = self.arrays
        places = start + arrays.arange(len(states), device=states.device)
        kinds = arrays.asarray(roles, device=states.device)
        centred = states - states.mean(-1)[:, None]
        normed = centred / ((centred**2).mean(-1)[:, None] + 1e-5) ** 0.5
        remembered, reading = kinds == Focus.READ_AND_SEEN.value, kinds != Focus.NONE.value
        new = Memory(places[remembered], normed[remembered] @ self.weights["pair.weight"].T)
        if memory is not None:
            new = Memory(*map(arrays.concatenate, zip(memory.before(start), new, strict=True)))
        if not len(new.places):
            return states, new
        read = self.shares(normed, places, new) @ new.pairs[:, SIZE:]
        return states + (read @ self.weights["out.weight"].T) * reading[:, None], new

    def shares(self, normed: Array, places: Array, memory: Memory) -> Array:
        """(places, focus tokens). Before the first such token a row is all zeros."""
        earlier = memory.places <= places[:, None]
        scores = normed @ self.weights["query.weight"].T @ memory.pairs[:, :SIZE].T / SIZE**0.5
        scores = self.arrays.where(earlier, scores, -1e4)
        raised = self.arrays.exp(scores - self.arrays.amax(scores, -1)[:, None])
        # A row with nothing to see would spread evenly over later tokens, and leak them.
        return raised / raised.sum(-1)[:, None] * earlier
