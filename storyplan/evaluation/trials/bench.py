"""What all the chains of one comparison are measured with."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any

from storyplan.cache import Cache
from storyplan.generation.words import Words
from storyplan.generation.writer import Writer
from storyplan.models.base import Ability, Sampling
from storyplan.models.devices import is_cpu
from storyplan.pipeline import Pipelines
from storyplan.registry import Plugins
from storyplan.run import Run
from storyplan.shards import Job, Work, Workers
from storyplan.storage import checksum


@dataclass
class Bench:
    plugins: Plugins
    #: What the models must be able to do.
    ability: Ability
    words: Words
    sampling: Sampling
    device: str
    workers: Workers
    #: Do all work again, whatever the cache holds.
    fresh: bool
    # Only the last run's models are kept: a comparison may train dozens.
    pipelines: Callable[[Run], Pipelines] = field(init=False)
    writer: Callable[[Run], Writer] = field(init=False)

    def __post_init__(self) -> None:
        self.pipelines = lru_cache(maxsize=1)(self.assembler)
        self.writer = lru_cache(maxsize=1)(self._writer)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker loads models of its own."""
        return Bench, tuple(getattr(self, each.name) for each in fields(self) if each.init)

    @property
    def hardware(self) -> str:
        """A CPU may write in 8 bits, so "auto" means other stories on another machine."""
        return "cpu" if self.device == "auto" and is_cpu(self.device) else self.device

    def assembler(self, run: Run) -> Pipelines:
        return Pipelines(run, self.plugins, self.ability, self.device)

    def results[T](self, job: Job[T, Any], items: Sequence[T]) -> Iterator[Any]:
        """The job's result for each item, as JSON has it. Each is kept as soon as it is done."""
        cache = Cache("comparisons")
        identity = checksum([type(job).__name__, job.identity()], 32)
        saved = [None if self.fresh else cache.get([identity, item]) for item in items]
        missing = [item for item, result in zip(items, saved, strict=True) if result is None]
        work: Any = Work(job, missing, self.workers).results()
        with closing(work):
            for item, result in zip(items, saved, strict=True):
                if result is None:
                    result = json.dumps(next(work)).encode()
                    cache.put([identity, item], result)
                yield json.loads(result)

    def _writer(self, run: Run) -> Writer:
        return Writer(
            run.folder,
            model=None if run.folder else run.manifest.model,
            sampling=self.sampling,
            words=self.words,
            plugins=self.plugins,
            device=self.device,
        )
