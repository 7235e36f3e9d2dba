"""Drawing one token, and keeping a story out of loops."""

from collections import defaultdict
from collections.abc import Iterable
from random import Random

import torch
from torch import Tensor

from storyplan.models.base import Sampling

#: Repeats of fewer tokens are ordinary language.
_FREE_REPEAT = 3
_GROWTH = 1.75
_LONGEST = 24


def draw(logits: Tensor, sampling: Sampling, random: Random) -> int:
    """One token from logits [vocabulary]."""
    if sampling.temperature == 0:
        return int(logits.argmax())
    values, tokens = logits.topk(min(sampling.top_k or len(logits), len(logits)))
    mass = ((values - values[0]).double() / sampling.temperature).softmax(0).cumsum(0)
    nucleus = mass[torch.searchsorted(mass, sampling.top_p * mass[-1])]
    return int(tokens[torch.searchsorted(mass, random.random() * nucleus)])


class LoopGuard:
    """Penalises a token by the length of the earlier passage that it would go on repeating.

    As much of that length as also repeats the plan or the prompt is free.
    """

    def __init__(self, written: Iterable[int], planned: Iterable[int]) -> None:
        self._written, self._planned = _Matcher(written), _Matcher(planned)

    def add(self, token: int) -> None:
        self._planned.follow(token)
        self._written.follow(token)
        self._written.append(token)

    def penalties(self) -> dict[int, float]:
        free = self._planned.continuations()
        return {
            token: _GROWTH ** (min(excess, _LONGEST) - _FREE_REPEAT)
            for token, length in self._written.continuations().items()
            if (excess := length - free.get(token, 0)) >= _FREE_REPEAT
        }


class _Matcher:
    """Tracks where, in a list of tokens, the end of the new text has been seen."""

    def __init__(self, tokens: Iterable[int]) -> None:
        self._tokens: list[int] = []
        self._places: dict[int, list[int]] = defaultdict(list)
        #: The length of the match that ends just before each place.
        self._matches: dict[int, int] = {}
        for token in tokens:
            self.append(token)

    def append(self, token: int) -> None:
        self._places[token].append(len(self._tokens))
        self._tokens.append(token)

    def follow(self, token: int) -> None:
        self._matches = {at + 1: self._matches.get(at, 0) + 1 for at in self._places[token]}

    def continuations(self) -> dict[int, int]:
        """The longest match that each token would extend."""
        longest: dict[int, int] = {}
        for at, length in self._matches.items():
            for token in self._tokens[at : at + 1]:
                longest[token] = max(length, longest.get(token, 0))
        return longest
