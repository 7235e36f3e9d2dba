"""Handing shards to a pool, and taking their results back in order."""

import pickle
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from storyplan.errors import log
from storyplan.shards.job import Job
from storyplan.shards.pools import Pool
from storyplan.shards.worker import Order, Outcome, do_shard

#: Shards under way for each worker. With fewer, one slow shard would leave the others idle.
_AHEAD = 3


def spread[T, R](job: Job[T, R], items: Iterator[T], pool: Pool) -> Iterator[R]:
    """As `job(items)`, which on a failure also gives all the results before it."""
    order = Order(uuid4().hex, pickle.dumps(job), Path.cwd())
    pending: deque[Future[Outcome]] = deque()
    # Each worker gives the warnings that one process would give once.
    tell = lru_cache(maxsize=1024)(log.log)

    def oldest() -> Iterator[R]:
        outcome = pending.popleft().result()
        for level, message in outcome.messages:
            tell(level, message)
        yield from outcome.results
        if outcome.failure:
            raise outcome.failure

    size, failure = job.shard_size(), None
    while not failure:
        shard, failure = _take(items, size)
        if not shard:
            break
        pending.append(pool.executor.submit(do_shard, order, shard))
        while pending and (pending[0].done() or len(pending) >= _AHEAD * max(pool.size(), 2)):
            yield from oldest()
    while pending:
        yield from oldest()
    if failure:
        raise failure


def _take[T](items: Iterator[T], size: int) -> tuple[list[T], Exception | None]:
    shard: list[T] = []
    try:
        for item in items:
            shard.append(item)
            if len(shard) == size:
                break
    except Exception as error:
        return shard, error
    return shard, None
