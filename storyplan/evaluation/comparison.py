"""The result of `compare`."""

from dataclasses import dataclass, field

HUMAN = "human"


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. One story gives no interval."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Row:
    stages: str
    metrics: dict[str, Estimate] = field(default_factory=dict)
    #: This row less the first chain's, on the same resamples.
    differences: dict[str, Estimate] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    #: Names the stories, the models and the options: figures compare only under equal signatures.
    signature: str
    stories: int
    rows: list[Row]
    labels: dict[str, str]
    notes: list[str]
