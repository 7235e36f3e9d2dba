"""Intervals for ratios of sums, by a paired bootstrap over prompts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storyplan.decomposition import Ratio
from storyplan.evaluation.comparison import Estimate

RESAMPLES = 1000


@dataclass(frozen=True)
class Draws:
    """A figure on the stories themselves, and on each resample of them."""

    value: float
    resampled: NDArray[np.float64]

    def __sub__(self, other: "Draws") -> "Draws":
        return Draws(self.value - other.value, self.resampled - other.resampled)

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
        self._seed = seed

    def draws(self, ratios: Sequence[Ratio]) -> Draws | None:
        """None if the denominators sum to zero."""
        count = max(self._groups) + 1
        sums = np.zeros((count, 2))
        np.add.at(sums, self._groups, np.array(ratios))
        numerator, denominator = sums.sum(0).tolist()
        if not denominator:
            return None
        random = np.random.default_rng(self._seed)
        totals = np.empty((RESAMPLES if count > 1 else 0, 2))
        for total in totals:
            total[:] = sums[random.integers(count, size=count)].sum(0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return Draws(numerator / denominator, totals[:, 0] / totals[:, 1])
