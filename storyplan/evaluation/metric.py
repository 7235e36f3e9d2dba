"""What a metric is."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar

from storyplan.component import Component
from storyplan.decomposition import Ratio
from storyplan.evaluation.results.comparison import Row
from storyplan.evaluation.stories.writing import Writing
from storyplan.evaluation.trials.trial import Trial

#: A story's share of each figure's numerator and denominator, or the sums of those shares.
Ratios = Mapping[str, Ratio]


class Metric(Component):
    """A group of figures for `compare --metrics`."""

    #: What the table calls each figure, in the table's order. An indented one is a detail of the
    #: one above, and so is a figure with the key `KEY.PART`.
    labels: ClassVar[Mapping[str, str]] = {}
    #: Printed under the table: what the figures can't tell.
    note: ClassVar[str] = ""
    #: Figures that mean something else for each chain, so that no difference is taken.
    unranked: ClassVar[frozenset[str]] = frozenset()
    #: Figures that are the largest of the stories' ratios, averaged over seeds. No interval.
    maxima: ClassVar[frozenset[str]] = frozenset()
    #: Whether the figures are also given as percentages of the human row's.
    against_human: ClassVar[bool] = False
    #: Pairs of figures in one unit, a cost and a gain, that the report plots against each other.
    trade_offs: ClassVar[tuple[tuple[str, str], ...]] = ()

    @abstractmethod
    def measure(self, trial: Trial) -> Iterable[Ratios]:
        """For each of `trial.records`, its share of each figure's numerator and denominator."""

    def figures(self, totals: Ratios) -> Mapping[str, float]:
        """The figures, from the sums over the stories or a resample. No denominator is zero."""
        return quotients(totals)

    def findings(self, row: Row) -> Iterable[str]:
        """What one row's figures say, in plain sentences."""
        return ()


class StoryMetric(Metric):
    """A metric of finished stories, whether a chain, another system or a person wrote them."""

    @abstractmethod
    def judge(self, writing: Writing) -> Iterable[Ratios]:
        """For each of `writing.stories`, its share of each figure's numerator and denominator."""

    def measure(self, trial: Trial) -> Iterable[Ratios]:
        return self.judge(trial.writing)


def quotients(totals: Ratios) -> dict[str, float]:
    return {key: numerator / denominator for key, (numerator, denominator) in totals.items()}
