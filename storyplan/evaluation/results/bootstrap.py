"""Intervals for functions of sums, by a paired bootstrap over prompts and seeds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite, nan

import numpy as np
from numpy.typing import NDArray

from storyplan.evaluation.metric import Ratios, quotients
from storyplan.evaluation.results.comparison import Estimate

RESAMPLES = 1000


@dataclass(frozen=True)
class Draws:
    """A figure on the stories themselves, and on each resample of them."""

    value: float
    resampled: NDArray[np.float64]

    @classmethod
    def exact(cls, value: float) -> Draws:
        return cls(value, np.empty(0))

    def __sub__(self, other: Draws) -> Draws:
        return Draws(self.value - other.value, self.resampled - other.resampled)

    def percent_of(self, other: Draws) -> Draws:
        with np.errstate(divide="ignore", invalid="ignore"):
            return Draws(100 * self.value / other.value, 100 * self.resampled / other.resampled)

    def estimate(self) -> Estimate:
        finite = self.resampled[np.isfinite(self.resampled)]
        low, high = np.percentile(finite, [2.5, 97.5]).tolist() if finite.size else (None, None)
        return Estimate(self.value, low, high)


class Bootstrap:
    """Stories that share a prompt are not independent, so they are drawn together.

    Every figure meets the same resamples, which makes differences paired.
    """

    def __init__(self, prompts: Sequence[str], seed: int) -> None:
        # With one prompt for all there is nothing to draw among but the stories.
        several = len(set(prompts)) > 1
        numbers: dict[object, int] = {}
        keys = (prompt if prompt and several else index for index, prompt in enumerate(prompts))
        self._groups = [numbers.setdefault(key, len(numbers)) for key in keys]
        self.size = len(numbers)
        self._seed = seed
        self._resamples = RESAMPLES if self.size > 1 else 0
        self._weights = self._drawn(self.size, stream=0)

    def draws(
        self,
        repeats: Sequence[Sequence[Ratios]],
        figures: Callable[[Ratios], Mapping[str, float]] = quotients,
    ) -> dict[str, Draws]:
        """Each figure that has a value, from the stories' ratios under each seed."""
        keys = list(dict.fromkeys(key for stories in repeats for each in stories for key in each))
        totals = np.zeros((self._resamples + 1, len(keys), 2))
        for weights, stories in zip(self._drawn(len(repeats), stream=1).T, repeats, strict=True):
            ratios = np.array([[each.get(key, (0, 0)) for key in keys] for each in stories])
            sums = np.zeros((self.size, len(keys), 2))
            np.add.at(sums, self._groups, ratios.reshape(len(stories), len(keys), 2))
            totals += weights[:, None, None] * np.tensordot(self._weights, sums, 1)
        whole, *resampled = (
            figures({key: (a, b) for key, (a, b) in zip(keys, total, strict=True) if b})
            for total in totals.tolist()
        )
        return {
            key: Draws(value, np.array([each.get(key, nan) for each in resampled]))
            for key, value in whole.items()
            if isfinite(value)
        }

    def _drawn(self, count: int, stream: int) -> NDArray[np.float64]:
        """How often each of `count` things is taken: once each, and then in each resample."""
        random = np.random.default_rng([self._seed, stream])
        drawn = random.multinomial(count, np.full(count, 1 / count), self._resamples)
        return np.vstack([np.ones(count), drawn])
