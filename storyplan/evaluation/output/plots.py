"""Where a plot's marks go, as fractions of its axes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

from storyplan.evaluation.results.comparison import Estimate, Row

_MOST_STEPS = 4


def having(rows: Iterable[Row], *keys: str) -> list[Row]:
    return [row for row in rows if row.metrics.keys() >= set(keys)]


@dataclass(frozen=True)
class Axis:
    ticks: Sequence[float]

    @classmethod
    def around(cls, rows: Iterable[Row], keys: Sequence[str], *marks: float) -> Axis:
        """Round ticks that take in every interval, and `marks`."""
        estimates = (row.metrics[key] for row in rows for key in keys)
        ends = (end for each in estimates for end in (each.low, each.value, each.high))
        values = [*marks, *(end for end in ends if end is not None)]
        low, high = min(values), max(values)
        span = high - low if high - low > 1e-9 * abs(high) else abs(high) or 1
        unit = 10.0 ** floor(log10(span / _MOST_STEPS))
        step = next(unit * size for size in (1, 2, 5, 10) if unit * size * _MOST_STEPS >= span)
        first = floor(low / step)
        return cls([step * at for at in range(first, max(ceil(high / step), first + 1) + 1)])

    def at(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def places(self, estimate: Estimate) -> list[float]:
        """Those of the low end, the value and the high end."""
        ends = estimate.low, estimate.value, estimate.high
        return [self.at(estimate.value if end is None else end) for end in ends]
