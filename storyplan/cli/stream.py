"""One story on the screen, as it is written."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from logging import LogRecord

import click

from storyplan.errors import log
from storyplan.recordfile import heading
from storyplan.segment import Segment


class Stream:
    def __init__(self, *, err: bool = False) -> None:
        self._last: Segment | None = None
        self._echo = partial(click.echo, nl=False, err=err)

    def __call__(self, segment: Segment) -> None:
        last, self._last = self._last, segment
        if last and (last.level, last.paragraph) == (segment.level, segment.paragraph):
            self._echo(segment.text[len(last.text) :])
            return
        if last:
            is_entry = last.paragraph is not None and not last.prose
            self._echo("\n" if is_entry else "\n\n")
        self._echo(label(segment))
        self._echo(segment.text if segment.prose else click.style(segment.text, "cyan"))

    def close(self, *, gap: bool = False) -> None:
        if self._last:
            self._echo("\n\n" if gap else "\n")
        self._last = None

    def make_way(self, message: LogRecord) -> bool:
        """A log filter: the story's line is still open, and a message needs its own."""
        if self._last:
            with suppress(OSError):  # Work goes on though its log is full or closed.
                click.echo(err=True)
        return True


@contextmanager
def streaming() -> Iterator[Stream]:
    stream = Stream()
    log.addFilter(stream.make_way)
    try:
        yield stream
    finally:
        log.removeFilter(stream.make_way)
        stream.close()


def label(segment: Segment) -> str:
    if segment.paragraph is None:
        return click.style(heading(segment.level) + "\n", dim=True)
    numbered = heading(f"{segment.level} {segment.paragraph + 1}")
    return "" if segment.prose else click.style(numbered + " ", dim=True)
