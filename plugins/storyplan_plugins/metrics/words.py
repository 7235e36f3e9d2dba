"""A story as plain words, for counting."""

import re
from collections.abc import Sequence
from unicodedata import normalize

_WORD = re.compile(r"\w+(?:'\w+)*")


def plain_words(text: str | None) -> list[str]:
    """In lower case, without punctuation."""
    return _WORD.findall(normalize("NFC", text or "").casefold().replace("’", "'"))


def n_grams(words: Sequence[str], size: int) -> list[tuple[str, ...]]:
    return [tuple(words[at : at + size]) for at in range(len(words) - size + 1)]
