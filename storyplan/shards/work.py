"""A job with its items, and the choice of where it runs."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from time import monotonic
from typing import Any

from storyplan.errors import StoryplanError
from storyplan.shards.job import Job, Mapped
from storyplan.shards.journal import Journal

#: A number of processes, or a Dask scheduler's address. With None, all cores where they win.
type Workers = int | str | None

#: Starting processes takes about a second, so a job must outlast this to get them.
SECONDS_ALONE = 3.0
#: An item that takes longer is taken to have paid for an import, as each worker would again.
_SECONDS_AN_ITEM = 0.1


class Work[R](Iterator[R]):
    """The results of `job` for `items`, in order. Nothing is read or done until they are taken."""

    def __init__[T](self, job: Job[T, R], items: Iterable[T], workers: Workers = None) -> None:
        if isinstance(workers, int) and workers < 1:
            raise StoryplanError("There must be at least 1 worker.")
        self._job: Job[Any, R] = job
        self._items: Iterable[Any] = items
        self._workers = workers
        self._results: Iterator[R] | None = None

    def __next__(self) -> R:
        self._results = self._results or self.results()
        return next(self._results)

    @property
    def started(self) -> bool:
        return self._results is not None

    def map[T](self, function: Callable[[R], T]) -> Work[T]:
        """Have the workers apply `function` too."""
        return Work(Mapped(self._job, function), self._items, self._workers)

    def results(self, journal: Journal | None = None) -> Iterator[R]:
        """Take from `journal` what it holds, and add the rest. It needs results that are JSON."""
        items = iter(self._items)
        return journal.results(self._job, items, self._run) if journal else self._run(items)

    def _run(self, items: Iterator[Any]) -> Iterator[R]:
        job, workers = self._job, self._workers
        if workers == 1 or (workers is None and job.uses_model()):
            yield from job(items)
            return
        if workers is None:
            yield from job(_at_first(items))
        if not (following := list(islice(items, 1))):
            return
        from storyplan.shards.pools import cores, pool_of
        from storyplan.shards.spread import spread

        items, workers = chain(following, items), cores() if workers is None else workers
        if workers == 1:
            yield from job(items)
        else:
            with pool_of(workers) as pool:
                yield from spread(job, items, pool)


def _at_first[T](items: Iterator[T]) -> Iterator[T]:
    """The items that this process gets through before more processes would pay."""
    spent = 0.0
    for item in items:
        start = monotonic()
        yield item
        spent += min(monotonic() - start, _SECONDS_AN_ITEM)
        if spent >= SECONDS_ALONE:
            return
