"""One shard, as every kind of worker does it."""

import logging
import pickle
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from storyplan.component import blaming_plugins
from storyplan.errors import StoryplanError, log
from storyplan.quiet import quiet
from storyplan.shards.job import Job

#: Models, the log and the current folder belong to the whole process.
_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Order:
    #: New for each command, so that a lasting worker keeps no old plugin or run.
    id: str
    pickled_job: bytes = field(repr=False)
    #: Where the user's relative paths start.
    folder: Path


@dataclass
class Outcome:
    results: list[Any] = field(default_factory=list)
    #: What was logged, with its level.
    messages: list[tuple[int, str]] = field(default_factory=list)
    failure: StoryplanError | None = None


def do_shard(order: Order, shard: list[Any]) -> Outcome:
    outcome = Outcome()
    folder = order.folder if order.folder.is_dir() else "."
    with _ONE_AT_A_TIME, chdir(folder), _overheard(outcome.messages):
        try:
            with blaming_plugins():  # The traceback would not reach the command.
                for result in _job(order)(shard):
                    outcome.results.append(result)
        except StoryplanError as error:
            outcome.failure = error
    return outcome


@lru_cache(maxsize=1)
def _job(order: Order) -> Job[Any, Any]:
    with quiet():  # The user saw these warnings when the job was made.
        job: Job[Any, Any] = pickle.loads(order.pickled_job)
    return job


@contextmanager
def _overheard(messages: list[tuple[int, str]]) -> Iterator[None]:
    def keep(record: logging.LogRecord) -> bool:
        messages.append((record.levelno, record.getMessage()))
        return False

    log.setLevel(logging.INFO)
    log.addFilter(keep)
    try:
        with warnings.catch_warnings(record=True) as caught:
            yield
    finally:
        log.removeFilter(keep)
    messages += [(logging.WARNING, str(each.message)) for each in caught]
