"""Timing a call, or a command with its workers."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import perf_counter
from typing import NamedTuple

import psutil

STORYPLAN = [sys.executable, "-m", "storyplan"]


class Usage(NamedTuple):
    seconds: float
    #: Of the command and its workers together, so the same however many cores share the work.
    processor_seconds: float
    #: The peak of the resident memory of the command and its workers together.
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:8.1f} s {self.processor_seconds:8.1f} CPU s {self.megabytes:7.0f} MB"


def timed[T](work: Callable[[], T]) -> tuple[T, float]:
    start = perf_counter()
    return work(), perf_counter() - start


def measure(arguments: Sequence[str]) -> Usage:
    start, peak, spent = perf_counter(), 0, dict[int, float]()
    with psutil.Popen([*STORYPLAN, *arguments], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                spent |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
                process.wait(0.2)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, arguments)
    return Usage(perf_counter() - start, sum(spent.values()), peak / 2**20)


def beside(work: str, ours: float, peer: str, theirs: float) -> str:
    """A line that compares two times."""
    return f"{work:44}{ours:8.2f} s   {peer:24}{theirs:8.2f} s   {theirs / ours:5.2f}x"
