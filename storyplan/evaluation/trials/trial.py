"""One chain under one seed, as metrics see it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from storyplan.abstraction.levels import abstract
from storyplan.chain import Chain
from storyplan.evaluation.stories.writing import Writing
from storyplan.evaluation.trials.bench import Bench
from storyplan.evaluation.trials.cache_keys import pipeline_identity
from storyplan.evaluation.trials.jobs import Candidates, Completing, Ranking, Scoring
from storyplan.evaluation.trials.plan_sources import PlanSource, given_plans, with_gold_openings
from storyplan.models.base import Cost
from storyplan.pipeline import Pipeline, Pipelines
from storyplan.record import Record
from storyplan.run import Run

#: Is called once for each story that is done.
Tick = Callable[[], None]

#: Keeps the seeds of a prompt's second story clear of those that `--seeds` counts through.
_SEED_STRIDE = 1_000_003


class Costs(NamedTuple):
    """What each stage pays for one story."""

    plans: Cost
    text: Cost
    mention_nats: float
    by_plan: Mapping[str, Cost]


@dataclass
class Trial:
    """Its slow work is shared among the workers, and is done only once: results are cached."""

    pipeline: Pipeline
    run: Run
    bench: Bench
    stories: Sequence[Record]
    human: Writing
    plans: PlanSource
    seed: int

    def __post_init__(self) -> None:
        self._records: list[Record] | None = None
        self._writing: Writing | None = None

    @property
    def chain(self) -> Chain:
        return self.pipeline.chain

    @property
    def pipelines(self) -> Pipelines:
        return self.bench.pipelines(self.run)

    @property
    def records(self) -> Sequence[Record]:
        """The human stories, with this chain's levels."""
        return self._records or self.prepare(lambda: None)

    @property
    def writing(self) -> Writing:
        """The stories that the chain writes for the same prompts."""
        return self._writing or self.write(lambda: None)

    def costs(self, records: Sequence[Record]) -> Iterator[Costs]:
        """Each record's costs, every segment charged by the model that would write it."""
        for levels, mention_nats in self.bench.results(Scoring(*self._job), records):
            by_plan = {name: Cost(*cost) for name, cost in levels.items()}
            text = by_plan.pop(self.chain.text_level)
            plans = Cost(*map(sum, zip(Cost(), *by_plan.values(), strict=True)))
            yield Costs(plans, text, mention_nats, by_plan)

    def candidate_nats(
        self, records: Sequence[Record], candidates: Sequence[Candidates]
    ) -> Iterator[dict[int, list[float]]]:
        """For each record, what the filler's `score_candidates` gives."""
        items = list(zip(records, candidates, strict=True))
        for each, nats in zip(
            candidates, self.bench.results(Ranking(*self._job), items), strict=True
        ):
            yield dict(zip(each, nats, strict=True))

    def prepare(self, tick: Tick) -> Sequence[Record]:
        records = []
        for record in self._abstract(self.stories):
            records.append(record)
            tick()
        self._records = records
        return records

    def write(self, tick: Tick) -> Writing:
        chain, drafts = self.chain, self._drafts()
        if self.plans != "generated":
            pairs = list(zip(drafts, self._abstract(self.human.stories), strict=True))
            drafts = [d.with_levels(given_plans(chain, g, self.plans, self.seed)) for d, g in pairs]
            if self.plans == "first" and chain.plans:
                planned = self._complete(drafts, lambda: None, chain.plans[-1].name)
                drafts = [
                    with_gold_openings(chain, each, gold)
                    for each, (_, gold) in zip(planned, pairs, strict=True)
                ]
        stories = self._complete(drafts, tick)
        self._writing = replace(self.human, stories=stories, chain=chain, abstract=self._abstract)
        return self._writing

    @cached_property
    def _job(self) -> tuple[Bench, Run, str, object]:
        return (
            self.bench,
            self.run,
            str(self.chain),
            pipeline_identity(self.pipeline, self.pipelines),
        )

    def _abstract(self, stories: Sequence[Record]) -> Iterator[Record]:
        plugins = copy(self.bench.assembler(self.run).plugins)
        if not self.chain.needs:  # The annotator may be meant for another chain, or a metric.
            plugins.annotator = None
        return abstract(stories, self.chain.names, plugins, workers=self.bench.workers)

    def _drafts(self) -> list[Record]:
        seen, drafts = Counter[str](), []
        for story in self.stories:
            seed = self.seed + _SEED_STRIDE * seen[story.prompt]
            seen[story.prompt] += 1
            drafts.append(
                Record(id=story.id, prompt=story.prompt, stages=self.chain.names, seed=seed)
            )
        return drafts

    def _complete(
        self, drafts: Sequence[Record], tick: Tick, stop_after: str | None = None
    ) -> list[Record]:
        # Only drafts with one seed can share a batch.
        order = sorted(range(len(drafts)), key=lambda index: drafts[index].seed or 0)
        results = self.bench.results(Completing(*self._job, stop_after), [drafts[i] for i in order])
        written = {}
        for index, fields in zip(order, results, strict=True):
            written[index] = Record.model_validate(fields)
            tick()
        return [written[index] for index in range(len(drafts))]
