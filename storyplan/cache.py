"""Slow results, kept on disk under a key that covers all they depend on."""

import gzip
import inspect
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from storyplan.errors import log
from storyplan.storage import checksum, replacing

FORMAT = 1


def cache_folder() -> Path:
    return Path(os.environ.get("STORYPLAN_CACHE") or user_cache_path("storyplan"))


class Cache:
    """A file for each entry. A damaged entry is a missing one, so any of it can be deleted."""

    def __init__(self, name: str, *, compress: bool = True) -> None:
        self._level = int(compress)
        self._folder = cache_folder() / f"{name}-{FORMAT}"
        self._writable = True

    def get(self, key: Iterable[object]) -> bytes | None:
        try:
            return gzip.decompress(self.path(key).read_bytes()) or None
        except OSError, EOFError, zlib.error:
            return None

    def put(self, key: Iterable[object], value: bytes) -> None:
        if not self._writable:
            return
        try:
            # Entries hold the user's stories.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(self.path(key)) as partial:
                partial.write_bytes(gzip.compress(value, compresslevel=self._level))
        except OSError as error:
            self._writable = False
            log.warning(
                "Going on with no cache: %s: %s. STORYPLAN_CACHE names its folder.",
                self._folder.parent,
                error.strerror,
            )

    @contextmanager
    def making(self, key: Iterable[object]) -> Iterator[None]:
        """Wait for any other command that is making this entry."""
        from filelock import FileLock

        with ExitStack() as held:
            with suppress(OSError):  # `put` reports a cache that can't be written.
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                held.enter_context(FileLock(self._folder / f"{self.path(key).name}.lock"))
            yield

    def trim(self, most_bytes: float) -> None:
        """Delete the oldest entries that go beyond a total size."""
        with suppress(OSError):  # Another command may be trimming too.
            for path in sorted(self._folder.glob("*/*"), key=lambda each: -each.stat().st_mtime):
                if (most_bytes := most_bytes - path.stat().st_size) < 0:
                    path.unlink()

    def path(self, key: Iterable[object]) -> Path:
        """Where an entry lies. One that is a folder is the caller's to write."""
        name = checksum(key, 40)
        return self._folder / name[:2] / name[2:]


@cache
def source_checksum(*definitions: Any) -> str:
    """Covers the file of each class, function or module; for a package, all of its folder."""
    files = (Path(inspect.getfile(each)) for each in definitions)
    return files_checksum(file.parent if file.name == "__init__.py" else file for file in files)


def files_checksum(paths: Iterable[Path]) -> str:
    files = (file for path in paths for file in (path, *sorted(path.rglob("*"))))
    wanted = (file for file in files if file.is_file() and file.suffix not in (".pyc", ".md"))
    return checksum((sha256(file.read_bytes()).hexdigest() for file in wanted), 16)


def stamp(values: Iterable[object]) -> str:
    """Covers the values that name a file or a folder, by sizes and times: a model may be huge."""
    paths = (Path(each) for each in values if isinstance(each, str | Path))
    # An option such as "." or "/" is more likely a mark than a folder to walk.
    named = (path for path in paths if path.name and os.path.exists(path))  # noqa: PTH110
    files = (file for path in named for file in (path, *sorted(path.rglob("*"))) if file.is_file())
    return checksum(((file.name, file.stat().st_size, file.stat().st_mtime) for file in files), 16)
