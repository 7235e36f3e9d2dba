"""The slow work of a comparison, which any worker can do for any story."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, tee
from operator import itemgetter
from typing import Any

from storyplan.component import blaming
from storyplan.errors import StoryplanError
from storyplan.evaluation.trials.bench import Bench
from storyplan.generation.writer import BATCH_SIZE
from storyplan.layout import lay_out, realized_text
from storyplan.models.base import Cost
from storyplan.pipeline import Pipeline, Pipelines
from storyplan.quiet import quiet
from storyplan.record import Record
from storyplan.run import Run
from storyplan.shards import Job

#: For some mentions by number, other words that they might have.
Candidates = Mapping[int, Sequence[str]]


@dataclass(frozen=True)
class ChainJob[T, R](Job[T, R]):
    bench: Bench
    run: Run
    stages: str
    #: The chain's `pipeline_identity`.
    key: object

    def identity(self) -> object:
        return self.key

    def uses_model(self) -> bool:
        return True

    def pipeline(self, pipelines: Pipelines) -> Pipeline:
        with quiet():  # The comparison has its own warnings of an untrained chain.
            return pipelines.get(pipelines.chain(self.stages))


class Scoring(ChainJob[Record, tuple[dict[str, Cost], float]]):
    """The cost of each level, charged by the model that would write it, and of the mentions."""

    def __call__(self, items: Iterable[Record]) -> Iterator[tuple[dict[str, Cost], float]]:
        pipelines = self.bench.pipelines(self.run)
        pipeline = self.pipeline(pipelines)
        chain, writers = pipeline.chain, pipeline.writers
        for writer in writers.values():
            if not isinstance(writer, Run):
                raise StoryplanError(f"{writer.name!r} is no language model, so it has no NLL.")
        laid_out, *copies = tee(((r, lay_out(chain, r)) for r in items), len(pipeline.runs) + 1)
        scores = {
            run: pipelines.model(run).score(map(itemgetter(1), copy))
            for run, copy in zip(pipeline.runs, copies, strict=True)
        }
        for record, layout in laid_out:
            by_run: dict[object, list[Cost]] = {run: next(each) for run, each in scores.items()}
            costs = dict.fromkeys(writers, Cost())
            for index, segment in enumerate(layout):
                if not segment.given:
                    before, paid = costs[segment.level], by_run[writers[segment.level]][index]
                    costs[segment.level] = Cost(
                        before.nats + paid.nats, before.tokens + paid.tokens
                    )
            yield costs, _mention_nats(pipeline, record)


class Ranking(ChainJob[tuple[Record, Candidates], list[list[float]]]):
    """The filler's nats for each candidate of each mention."""

    def __call__(self, items: Iterable[tuple[Record, Candidates]]) -> Iterator[list[list[float]]]:
        pipeline = self.pipeline(self.bench.pipelines(self.run))
        if not (filler := pipeline.filler):
            raise StoryplanError(f"{self.stages} has no entity level, so it has no filler.")
        for record, candidates in items:
            text = realized_text(pipeline.chain, record)
            with blaming(filler, record.id):
                nats = filler.score_candidates(record, text, candidates)
            yield [list(map(float, nats[at])) for at in candidates]


@dataclass(frozen=True)
class Completing(ChainJob[Record, dict[str, Any]]):
    """Each draft written with its own seed. Drafts that share a seed must differ in prompt."""

    stop_after: str | None = None

    def identity(self) -> object:
        # A setting that was given holds for plans too, even where it equals the default.
        sampling = self.bench.sampling.model_dump(exclude_unset=True)
        return self.key, self.stop_after, self.bench.words, sampling, self.bench.hardware

    def shard_size(self) -> int:
        return BATCH_SIZE

    def __call__(self, items: Iterable[Record]) -> Iterator[dict[str, Any]]:
        writer = self.bench.writer(self.run)
        for seed, drafts in groupby(items, lambda draft: draft.seed):
            records = writer.complete(drafts, seed=seed, stop_after=self.stop_after)
            while record := _next_quietly(records):
                yield record.fields()


def _next_quietly(records: Iterator[Record]) -> Record | None:
    """A warning for each story that is cut or short would bury the rest. The table has lengths."""
    with quiet():
        return next(records, None)


def _mention_nats(pipeline: Pipeline, record: Record) -> float:
    if not (filler := pipeline.filler):
        return 0.0
    with blaming(filler, record.id):
        return float(filler.score(record, realized_text(pipeline.chain, record)))
