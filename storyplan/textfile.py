"""Text files, in the encodings that editors and spreadsheets save."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from storyplan.errors import StoryplanError, log

# UTF-16 counts only with its byte order mark: without, almost any bytes pass for it.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SAMPLE_BYTES = 1 << 20
# UTF-8's accents and typographic marks, which Windows-1252 would accept as "Ã©" and "â€™".
_UTF_8_CHARACTER = re.compile(rb"(?:\xc3|\xe2\x80)[\x80-\xbf]")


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


def _encoding(sample: bytes) -> str | None:
    from charset_normalizer import from_bytes

    match = from_bytes(sample, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None or str(match).count("\0") > len(sample) / 4:  # Binary, or unmarked UTF-16.
        return None
    if match.encoding == "cp1252" and _UTF_8_CHARACTER.search(sample):
        return None
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _whole_characters(sample: bytes) -> bytes:
    """`sample` up to a character's end, since half a character would rule its encoding out."""
    end = len(sample)
    if end == _SAMPLE_BYTES:
        while not sample[end - 2 : end].isascii():
            end -= 4
    return sample[:end]
