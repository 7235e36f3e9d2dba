"""A stream that can be read again, without being held in memory."""

import pickle
import weakref
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

_BYTES_IN_MEMORY = 1 << 20


class Spool[T]:
    """Takes all of `items` at once. Their source may be a pipe, which gives them only once."""

    def __init__(self, items: Iterable[T]) -> None:
        # The file has no name, so only what is pickled here is ever unpickled.
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._count = 0
        for item in items:
            pickle.dump(item, self._file)
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        position = 0
        for _ in range(self._count):
            self._file.seek(position)
            item = pickle.load(self._file)
            position = self._file.tell()
            yield item
