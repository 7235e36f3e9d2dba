"""Sentence ends by rule, for cutting text where loading an annotator would be too slow."""

import re
from itertools import pairwise

_TITLES = ("Mr", "Mrs", "Ms", "Dr", "St", "Prof", "Sgt", "Lt", "Capt", "Col", "Gen", "Jr", "vs")
# An initial ("J. Smith") ends no sentence; "I" is more often the pronoun.
_NOT_ABBREVIATED = "".join(rf"(?<!\b{title})" for title in (*_TITLES, "[A-HJ-Z]"))
_CLOSERS = r"""["'”’»」)\]*_]*+"""
_END = re.compile(
    rf"(?:{_NOT_ABBREVIATED}\.|[!?…]){_CLOSERS}(?=[ \t]*+\n|\s++[^a-z]|\s*+\Z)|[。！？]{_CLOSERS}"
)
_WORD = re.compile(r"\S+")


def sentence_ends(text: str) -> list[int]:
    """The offset just after each sentence's last mark."""
    return [match.end() for match in _END.finditer(text)]


def ends_on_sentence(text: str) -> bool:
    return sentence_ends(text)[-1:] == [len(text.rstrip())]


def count_words(text: str) -> int:
    return len(text.split())


def split_at(text: str, breaks: list[int]) -> list[str]:
    return [text[start:stop] for start, stop in pairwise([0, *breaks, len(text)])]


def shorten(text: str, max_words: int) -> str:
    """The whole sentences that fit in `max_words`; if there is none, the words that fit."""
    limit = 0
    for count, word in enumerate(_WORD.finditer(text)):
        if count == max_words:
            ends = [end for end in sentence_ends(text[: word.end()]) if end <= limit]
            return text[: ends[-1] if ends else limit]
        limit = word.end()
    return text
