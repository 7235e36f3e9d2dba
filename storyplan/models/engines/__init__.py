"""Engines give the next token's logits for many stories, and keep each story's cache."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storyplan.models.focus import Array, FocusAttention, Memory

Floats = NDArray[np.float32]


@dataclass(eq=False)
class Row:
    """One story in an engine."""

    tokens: list[int] = field(default_factory=list)
    #: How many of `tokens` the cache holds.
    cached: int = 0
    cache: Any = None
    roles: Sequence[int] = ()
    memory: Memory | None = None

    def advance(self, tokens: list[int]) -> None:
        """Keep what the cache shares with `tokens`, less the last, whose logits are wanted."""
        shared = min(len(self.tokens), len(tokens) - 1)
        if tokens[:shared] != self.tokens[:shared]:
            shared = next(i for i in range(shared) if tokens[i] != self.tokens[i])
        if self.memory and shared < len(self.tokens):
            self.memory = self.memory.before(shared)
        self.tokens, self.cached = tokens, shared

    def focused(self, attention: FocusAttention, states: Array) -> Array:
        """New states for the tokens that are not cached."""
        if any(roles := self.roles[self.cached :]):
            states, self.memory = attention(states, roles, self.cached, self.memory)
        return states


class Engine(ABC):
    def __init__(self) -> None:
        self._rows: dict[object, Row] = {}

    def step(self, stories: Mapping[object, tuple[list[int], list[int]]]) -> Floats:
        """Logits [stories, vocabulary], from each story's tokens and their `Focus` roles.

        The cache of a story that is absent is freed.
        """
        self._rows = {story: self._rows.get(story) or Row() for story in stories}
        for story, row in self._rows.items():
            tokens, row.roles = stories[story]
            row.advance(tokens)
        return self._logits(list(self._rows.values()))

    def read(self, tokens: Sequence[int], count: int) -> Floats | None:
        """Logits [count, vocabulary] after the last tokens of a short text that is no story's.

        Guidance judges a phrase's fit by these, and does without where an engine gives none.
        """
        return None

    @abstractmethod
    def _logits(self, rows: Sequence[Row]) -> Floats: ...
