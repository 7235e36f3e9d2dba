"""The result of `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from storyplan.evaluation.stories.writing import Writing

HUMAN = "human"


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. One story gives no interval."""

    value: float
    low: float | None
    high: float | None

    def side_of(self, mark: float = 0) -> int:
        """1 if the whole interval is above `mark`, -1 if it is below, and else 0."""
        if self.low is None or self.high is None:
            return 0
        return (self.low > mark) - (self.high < mark)


@dataclass(frozen=True)
class Row:
    #: The chain, a file of stories, or "human".
    stages: str
    #: As `stages`, with what tells it from other rows of the same chain.
    name: str
    metrics: dict[str, Estimate] = field(default_factory=dict)
    #: This row less the first, on the same resamples.
    differences: dict[str, Estimate] = field(default_factory=dict)
    #: This row as a percentage of the human one, on the same resamples.
    of_human: dict[str, Estimate] = field(default_factory=dict)
    #: Where the plans of its written stories came from.
    plans: str | None = None
    #: The run folders: one for each seed, if `compare` trained them.
    runs: list[str] = field(default_factory=list)
    #: The stories, updates and tokens that a run was trained with.
    training: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Group:
    """One metric's figures, in the table's order."""

    name: str
    labels: Mapping[str, str]
    #: What differs, in plain words.
    findings: Sequence[str] = ()
    #: What the figures can't tell.
    note: str = ""
    unranked: frozenset[str] = frozenset()
    trade_offs: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Comparison:
    #: Names the stories, the models and the options: figures compare only under equal signatures.
    signature: str
    stories: int
    rows: list[Row]
    groups: list[Group]
    #: What makes this comparison unfair or untrustworthy.
    warnings: list[str]
    #: Notes that hold for all the groups.
    remarks: list[str]
    #: Each row's stories for the first seed, by its name, if any were written.
    writings: Mapping[str, Writing] = field(default_factory=dict, repr=False, compare=False)

    @property
    def labels(self) -> dict[str, str]:
        return {key: label for group in self.groups for key, label in group.labels.items()}

    @property
    def findings(self) -> list[str]:
        return [finding for group in self.groups for finding in group.findings]

    @property
    def notes(self) -> list[str]:
        return [*self.remarks, *(group.note for group in self.groups if group.note)]

    def fields(self) -> dict[str, Any]:
        """What `--format json` writes."""
        plain = ("signature", "stories", "rows", "labels", "findings", "warnings", "notes")
        return {key: getattr(self, key) for key in plain} | {"rows": list(map(asdict, self.rows))}
