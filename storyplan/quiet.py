"""For steps that are repeated, in a second pass or another process."""

from collections.abc import Iterator
from contextlib import contextmanager

from storyplan.errors import log


@contextmanager
def quiet() -> Iterator[None]:
    """Log nothing."""
    before, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = before
