"""Stored things are written atomically and carry a format version."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from storyplan.errors import StoryplanError, log

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path, *, keep_partial: bool = False, locked: bool = False) -> Iterator[Path]:
    """Yield a file to write, which becomes `path` only if the block ends well.

    A caller that has `locked` the path always gets the same file, so kills leave no trail of them.
    """
    if is_stream(path):
        with writing(path):
            yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.stem}.partial-{0 if locked else os.getpid()}{path.suffix}")
    try:
        with writing(path):
            yield partial
            with partial.open("ab") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    except BaseException:
        if keep_partial and partial.exists() and partial.stat().st_size:
            log.warning("The work that was finished is in %s.", partial)
        else:
            partial.unlink(missing_ok=True)
        raise


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a full disk as an `OSError` that names `path`.

    A failed write names no file, and torch, safetensors and tokenizers raise errors of their own.
    """
    try:
        yield
    except StoryplanError:
        raise
    except Exception as error:
        for code in NO_ROOM:
            if os.strerror(code) in f"{error} {error.__context__}":
                file = getattr(error, "filename", None) or str(path)
                raise OSError(code, os.strerror(code), file) from error
        raise


def is_stream(path: Path) -> bool:
    """A pipe or a device, which can't be replaced."""
    return path.exists() and not path.is_file()


def check_format(data: object, newest: int, subject: str) -> None:
    """Refuse what a later release stored, before its keys can be misread."""
    found = str(data.get("format", "")) if isinstance(data, dict) else ""
    if found.isdecimal() and int(found) > newest:
        raise StoryplanError(
            f"{subject} has format {found}, and this storyplan reads up to {newest}. "
            "Upgrade storyplan."
        )


def checksum(items: Iterable[object], length: int) -> str:
    """Names a sequence of strings, or of tuples and lists of them, alike on every machine."""
    digest = sha256()
    for item in items:
        digest.update(ascii(item).encode())
    return digest.hexdigest()[:length]
