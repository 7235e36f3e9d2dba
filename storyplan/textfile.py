"""Text files, in the encodings that editors and spreadsheets save."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import TextIO

from storyplan.errors import StoryplanError, log

# UTF-16 counts only with its byte order mark: without, almost any bytes pass for it.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SAMPLE_BYTES = 1 << 20
# Accents, typographic marks and other scripts in UTF-8, which Windows-1252 would read as "Ã©".
_UTF_8_TEXT = re.compile(rb"(?:\xc3|\xe2\x80)[\x80-\xbf]|(?:[\xc2-\xf4][\x80-\xbf]{1,3}){2}")


@contextmanager
def open_text(path: str | Path) -> Iterator[TextIO]:
    """Open `path` for streaming, with no byte order mark and with every line end as a newline."""
    try:
        file = io.BufferedReader(io.FileIO(path), _SAMPLE_BYTES)
    except OSError as error:
        raise StoryplanError(f"Can't read {path}: {error.strerror}. Check the path.") from error
    unreadable = f"{path} is not wholly UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8."
    with file:
        encoding = _encoding(_whole_characters(file.peek()))
        if encoding is None:
            raise StoryplanError(unreadable)
        if encoding == "cp1252":
            log.warning("%s is not UTF-8, so it is read as Windows-1252.", path)
        try:
            yield io.TextIOWrapper(file, encoding)
        except UnicodeDecodeError as error:
            # Decoding is strict, so a file whose rest differs from its sample ends up here.
            raise StoryplanError(unreadable) from error


def read_lines(path: str | Path) -> Iterator[str]:
    """The lines of `path`. Unlike nested `open_text`s, this blames the right one of two files."""
    with open_text(path) as file:
        yield from file


def _encoding(sample: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Bytes that are valid Unicode are Unicode however odd they look, so set no limit on "mess".
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or str(match).count("\0") > len(sample) / 4:  # Binary, or unmarked UTF-16.
        return None
    if match.encoding == "cp1252" and (match.chaos > 1 or _UTF_8_TEXT.search(sample)):
        return None
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _whole_characters(sample: bytes) -> bytes:
    """`sample` up to a character's end, since half a character would rule its encoding out."""
    end = len(sample)
    if end == _SAMPLE_BYTES:
        while not sample[end - 2 : end].isascii():
            end -= 4
    return sample[:end]
