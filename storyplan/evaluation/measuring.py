"""Putting every row through every metric, a step at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import isfinite
from typing import cast

from storyplan.component import blaming
from storyplan.errors import StoryplanError
from storyplan.evaluation.metric import Metric, Ratios, StoryMetric
from storyplan.evaluation.progress import Steps
from storyplan.evaluation.stories.writing import Writing
from storyplan.evaluation.trials.entrants import Entrant
from storyplan.evaluation.trials.trial import Tick, Trial

TRAINING, ABSTRACTING, WRITING = "training chains", "abstracting stories", "writing stories"


def step_names(metrics: Sequence[Metric], *, trains: bool, writes: bool) -> list[str]:
    scores = not all(isinstance(each, StoryMetric) for each in metrics)
    wanted = {TRAINING: trains, ABSTRACTING: scores, WRITING: writes}
    return [*(name for name in wanted if wanted[name]), *(each.name for each in metrics)]


@dataclass(frozen=True)
class Measuring:
    entrants: Sequence[Entrant]
    #: The rows that no chain wrote, by name.
    others: Mapping[str, Writing]
    #: The number of stories in each row.
    size: int
    steps: Steps

    def prepare(self) -> None:
        trials = [(each.name, trial) for each in self.entrants for trial in each.trials]
        for step, work in (ABSTRACTING, Trial.prepare), (WRITING, Trial.write):
            if step in self.steps.names:
                tick = self.steps.counter(step, len(trials) * self.size)
                for name, trial in trials:
                    work(trial, partial(tick, name))

    def ratios(self, metric: Metric) -> Iterator[tuple[str, list[list[Ratios]]]]:
        """Each row's name, and for each seed its stories' ratios."""
        rows: dict[str, Sequence[Trial | Writing]] = {e.name: e.trials for e in self.entrants}
        if isinstance(metric, StoryMetric):
            rows |= {name: [each] for name, each in self.others.items()}
        tick = self.steps.counter(metric.name, sum(map(len, rows.values())) * self.size)
        for name, subjects in rows.items():
            with blaming(metric, ""):
                measured = [self._measured(metric, each, partial(tick, name)) for each in subjects]
            yield name, measured

    def _measured(self, metric: Metric, subject: Trial | Writing, tick: Tick) -> list[Ratios]:
        # A story counts as done when it is annotated or measured, whichever comes first.
        counted = 0

        def count() -> None:
            nonlocal counted
            if (counted := counted + 1) <= self.size:
                tick()

        if isinstance(metric, StoryMetric):
            writing = subject.writing if isinstance(subject, Trial) else subject
            results = metric.judge(replace(writing, tick=count))
        else:
            results = metric.measure(cast(Trial, subject))
        stories: list[Ratios] = []
        for ratios in results:
            stories.append(_checked(dict(ratios), len(stories) + 1))
            if len(stories) > counted:
                count()
        if len(stories) != self.size:
            raise StoryplanError(
                f"It must give figures for each of {self.size} stories, not {len(stories)}. "
                "Yield {} for a story that has none."
            )
        return stories


def _checked(ratios: Ratios, number: int) -> Ratios:
    """One NaN would drop its figure from the table without a word."""
    for key, ratio in ratios.items():
        with suppress(TypeError):
            if len(ratio) == 2 and all(map(isfinite, ratio)):
                continue
        raise StoryplanError(
            f"{key!r} of story number {number} is {ratio!r}. It must be two finite numbers: a "
            "numerator and a denominator."
        )
    return ratios
