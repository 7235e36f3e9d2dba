"""What is done to each item of a stream."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Job[T, R](ABC):
    """Subclass it as a frozen dataclass whose fields can be pickled, as `Plugins` can.

    Each worker unpickles the fields once, and nothing else. So hold a model in a
    `cached_property`, and it loads once in each process.
    """

    @abstractmethod
    def __call__(self, items: Iterable[T]) -> Iterator[R]:
        """One result for each item, in order, that does not depend on the item's neighbours.

        `items` may be a shard or the whole stream.
        """

    @abstractmethod
    def identity(self) -> object:
        """All but the item that a result depends on, in a form whose `repr` shows all of it."""

    def uses_model(self) -> bool:
        """A model fills the cores by its own threads, and a copy for each would fill the memory."""
        return False

    def shard_size(self) -> int:
        return 8 if self.uses_model() else 64

    def chosen_seed(self) -> int | None:
        """A journal keeps this, for `interrupted_seed`."""
        return None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True)
class Mapped[T, R](Job[T, R]):
    """`job`, and then `function` of each result in the same process."""

    job: Job[T, Any]
    #: A value with a stable `repr`, such as a dataclass.
    function: Callable[[Any], R]

    def __call__(self, items: Iterable[T]) -> Iterator[R]:
        return map(self.function, self.job(items))

    def identity(self) -> object:
        return self.job.identity(), self.function

    def uses_model(self) -> bool:
        return self.job.uses_model()

    def shard_size(self) -> int:
        return self.job.shard_size()

    def chosen_seed(self) -> int | None:
        return self.job.chosen_seed()
