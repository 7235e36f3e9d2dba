"""Standard error: notices, warnings and progress."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import lru_cache
from time import monotonic

import click

from storyplan.errors import log
from storyplan.progress import Progress

_SECONDS_BETWEEN_LINES = 15


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._say_once = lru_cache(maxsize=1024)(_say)

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self._say_once(f"Warning: {record.getMessage()}")
        else:
            _say(record.getMessage())


def _say(line: str) -> None:
    with suppress(OSError):  # Work goes on though its log is full or closed.
        # Looked up each time, because a live progress bar stands in for the stream.
        click.echo(line, sys.stderr)


def show_log() -> None:
    log.handlers = [_Handler()]
    log.setLevel(logging.INFO)


@contextmanager
def progress_display(*, bars: bool = True) -> Iterator[Progress]:
    """Bars on a terminal, and elsewhere a line now and then."""
    if not (bars and sys.stderr.isatty()):
        yield _Lines()
        return
    from rich import progress as rich
    from rich.console import Console

    columns = [
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(),
        rich.TextColumn("{task.fields[note]}", markup=False),
    ]
    display = rich.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=600,
    )
    tasks: dict[str, rich.TaskID] = {}

    def show(task: str, done: int, total: int | None = None, note: str = "") -> None:
        if task not in tasks:
            display.start()
            tasks[task] = display.add_task(task, total=total, completed=done, note=note)
        display.update(tasks[task], completed=done, note=note)

    try:
        yield show
    finally:
        display.stop()


class _Lines:
    def __init__(self) -> None:
        self._starts: dict[str, tuple[float, int]] = {}
        self._shown = monotonic()

    def __call__(self, task: str, done: int, total: int | None = None, note: str = "") -> None:
        now = monotonic()
        start, first = self._starts.setdefault(task, (now, done))
        if now - self._shown < _SECONDS_BETWEEN_LINES or done == first:
            return
        self._shown, parts = now, [f"{task}: {done}" + (f"/{total}" if total else ""), note]
        if total:
            left = round((now - start) / (done - first) * (total - done))
            parts.append(f"{timedelta(seconds=left)} left")
        _say(", ".join(filter(None, parts)))
