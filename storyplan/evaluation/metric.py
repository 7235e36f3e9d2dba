"""What a metric is, and what it is given."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from storyplan.chain import Chain
from storyplan.component import Component, blaming
from storyplan.decomposition import Ratio
from storyplan.errors import StoryplanError
from storyplan.layout import lay_out, realized_text
from storyplan.models.base import Cost
from storyplan.pipeline import Pipeline, Pipelines
from storyplan.record import Record
from storyplan.run import Run
from storyplan.segment import Layout


class Costs(NamedTuple):
    """What each stage pays for one story."""

    plans: Cost
    text: Cost
    mention_nats: float


@dataclass(frozen=True)
class Trial:
    """One chain, and the human stories with that chain's levels."""

    records: Sequence[Record]
    pipeline: Pipeline
    pipelines: Pipelines

    @property
    def chain(self) -> Chain:
        return self.pipeline.chain

    def costs(self, records: Sequence[Record]) -> Iterator[Costs]:
        """Each record's costs, every segment charged by the model that would write it."""
        writers = {**self.pipeline.planners, self.chain.text_level: self.pipeline.realizer}
        for writer in writers.values():
            if not isinstance(writer, Run):
                raise StoryplanError(f"{writer.name!r} is no language model, so it has no NLL.")
        layouts = [lay_out(self.chain, record) for record in records]
        scores = {run: self.pipelines.model(run).score(layouts) for run in self.pipeline.runs}
        for record, layout in zip(records, layouts, strict=True):
            by_run: dict[object, list[Cost]] = {run: next(each) for run, each in scores.items()}
            paid = [
                Cost() if segment.given else by_run[writers[segment.level]][index]
                for index, segment in enumerate(layout)
            ]
            plans, text = _total(layout, paid, prose=False), _total(layout, paid, prose=True)
            yield Costs(plans, text, self._mention_nats(record))

    def _mention_nats(self, record: Record) -> float:
        if not (filler := self.pipeline.filler):
            return 0.0
        with blaming(filler, record.id):
            return filler.score(record, realized_text(self.chain, record))


class Metric(Component):
    """A group of figures for `compare --metrics`."""

    #: What the table calls each figure, in the table's order.
    labels: ClassVar[Mapping[str, str]] = {}
    #: Printed under the table: what the figures can't tell.
    note: ClassVar[str] = ""

    @abstractmethod
    def measure(self, trial: Trial) -> Iterable[Mapping[str, Ratio]]:
        """For each of `trial.records`, its share of each figure's numerator and denominator."""


def _total(layout: Layout, paid: Sequence[Cost], *, prose: bool) -> Cost:
    costs = [cost for segment, cost in zip(layout, paid, strict=True) if segment.prose == prose]
    return Cost(sum(cost.nats for cost in costs), sum(cost.tokens for cost in costs))
