"""How long jobs report on themselves."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, task: str, done: int, total: int | None = None, note: str = "") -> None: ...


def silent(task: str, done: int, total: int | None = None, note: str = "") -> None:
    """Report nothing."""
