"""Progress through a comparison. A step covers all rows, so that its time left does too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from time import monotonic

from storyplan.errors import log
from storyplan.progress import Progress

#: Results from the cache or one batch come at once, and would make the time left look short.
_SECONDS_BETWEEN = 0.5


@dataclass(frozen=True)
class Steps:
    names: Sequence[str]
    progress: Progress

    def reporter(self, name: str) -> Callable[[int, int, str], None]:
        """Takes how much of the step is done, its total, and the row at hand."""
        title = f"Step {self.names.index(name) + 1} of {len(self.names)}, {name}"
        log.info("%s.", title)
        last = monotonic()

        def report(done: int, total: int, row: str) -> None:
            nonlocal last
            if done == total or monotonic() - last >= _SECONDS_BETWEEN:
                last = monotonic()
                self.progress(title, done, total, row)

        return report

    def counter(self, name: str, total: int) -> Callable[[str], None]:
        """Is called with the row at hand, once for each thing done."""
        report, done = self.reporter(name), count(1)
        return lambda row: report(next(done), total, row)
