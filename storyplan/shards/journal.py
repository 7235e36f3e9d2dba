"""Finished results, kept beside an output file until it is whole.

The first line is a header. Each other holds a checksum of one job and item, and the result as
JSON. A repeated command takes results for as long as the checksums agree, so neither a changed
input nor a line torn by a kill is used, and the shards may be cut differently.
"""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from storyplan.errors import StoryplanError, log
from storyplan.shards.job import Job
from storyplan.storage import checksum, is_stream, writing

FORMAT = 1
_JOURNAL, _LOCK = "journal", "lock"


class Journal:
    """Several jobs can share one, if each is taken to its end before the next starts."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._reading = bool(_header(file))
        #: The bytes that this command has reused or written. What follows is another's.
        self._kept = 0

    def results[T, R](
        self, job: Job[T, R], items: Iterator[T], run: Callable[[Iterator[T]], Iterator[R]]
    ) -> Iterator[R]:
        identity = checksum([type(job).__name__, job.identity()], 32)
        keyed = ((checksum([identity, item], 32), item) for item in items)
        reused = 0
        while (first := next(keyed, None)) and (saved := self._recall(first[0])):
            reused += 1
            yield saved[0]
        if reused:
            log.info("Resuming: %d were done before.", reused)
        if not first:
            return
        keys = deque[str]()

        def noted(pairs: Iterable[tuple[str, T]]) -> Iterator[T]:
            for key, item in pairs:
                keys.append(key)
                yield item

        for result in run(noted(chain([first], keyed))):
            self._add([keys.popleft(), result], job.chosen_seed())
            yield result

    @property
    def holds_more(self) -> bool:
        """Whether a longer command left results that this one had no use for."""
        return self._reading and bool(self._kept) and self._file.seek(0, 2) > self._kept

    def _recall(self, key: str) -> list[Any]:
        """The next result in a list, if it is `key`'s."""
        if not self._reading:
            return []
        entry = _parsed(self._file.readline())
        if isinstance(entry, list) and entry[:1] == [key]:
            self._kept = self._file.tell()
            return entry[1:]
        if entry:
            log.info("Not reusing the unfinished work: its input, options or code have changed.")
        self._reading = False
        return []

    def _add(self, entry: list[object], seed: int | None) -> None:
        # Old work goes only now, so a command that fails at its start costs nothing.
        if self._file.seek(0, 2) != self._kept:
            self._file.truncate(self._kept)
        lines = [entry] if self._kept else [{"format": FORMAT, "seed": seed}, entry]
        self._kept += self._file.write("".join(json.dumps(each) + "\n" for each in lines).encode())
        self._file.flush()


@contextmanager
def journal_beside(output: Path | None) -> Iterator[Journal | None]:
    """The journal of `output`, if that is a file. It is removed when the block ends well."""
    if output is None or is_stream(output):
        yield None
        return
    from filelock import FileLock, Timeout

    folder = _folder(output)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout as error:
        raise StoryplanError(f"Another command is writing {output}. Wait, or rename.") from error
    path = folder / _JOURNAL
    try:
        with lock, writing(output):
            with path.open("a+b") as file:
                yield (journal := Journal(file))
                spent = not journal.holds_more
            if spent:
                path.unlink()
    finally:
        if path.exists() and path.stat().st_size:
            log.info("Unfinished work is kept in %s. Repeat its command to go on.", folder)
        else:
            with suppress(OSError):
                path.unlink(missing_ok=True)
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()


def interrupted_seed(output: Path | None) -> int | None:
    """The seed of the command that left `output` unfinished, if one did."""
    if output is None or not (path := _folder(output) / _JOURNAL).is_file():
        return None
    with path.open("rb") as file:
        seed = _header(file).get("seed")
    return seed if isinstance(seed, int) else None


def _folder(output: Path) -> Path:
    return Path(f"{output.resolve()}.unfinished")


def _header(file: BinaryIO) -> dict[str, object]:
    file.seek(0)
    header = _parsed(file.readline())
    return header if isinstance(header, dict) and header.get("format") == FORMAT else {}


def _parsed(line: bytes) -> object:
    with suppress(ValueError):
        return json.loads(line) if line.endswith(b"\n") else None
    return None
