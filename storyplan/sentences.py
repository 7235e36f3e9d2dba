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
_BULLET = re.compile(r"\A(?:[-*+•–]|\d{1,3}[.)])\s+")
_SPEAKS = (
    "(?:sa(?:id|ys?)|cr(?:ied|ies|y)|repl(?:ied|ies|y)|spat|told|tells?|thought|thinks?|began|sang"
    "|(?:ask|answer|shout|yell|scream|whisper|mutter|murmur|call|exclaim|demand|add|repeat|respond"
    "|gasp|hiss|growl|roar|bellow|shriek|bark|snarl|plead|insist|wonder|stammer|stutter|question"
    "|interrupt|protest|blurt|retort|croak|order|command|suggest|offer|groan|wail)(?:e?s|ed)?"
    "|(?:inquir|continu|mumbl|announc|declar|whin|squeak|urg)e[sd]?|(?:snap|beg|sob)(?:s|[pgb]ed)?)"
)
# The rest of `"Who's there?" Mira asked.`
_SPEECH_TAG = re.compile(
    rf"(?:(?<=[!?…][\"”'’])|(?<=\.\.[\"”'’])) +(?:[A-Z][\w.'’-]* )(?:[\w'’-]+ ){{0,2}}?{_SPEAKS}\b"
)
# Some people type no capitals.
_LOWER_CASE_END = re.compile(r"(?<=[a-z]{2})(?<!\betc)(?<!\bvs)(?<!\b[md]r)(?<!\bmrs)\.(?= +[a-z])")


def sentence_ends(text: str) -> list[int]:
    """The offset just after each sentence's last mark."""
    return [match.end() for match in _END.finditer(text)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The sentences, without the space around them. A line break ends one; a speech tag doesn't."""
    ends = {end for end in sentence_ends(text) if not _SPEECH_TAG.match(text, end)}
    ends |= {match.end() for rule in (_LOWER_CASE_END, "\n") for match in re.finditer(rule, text)}
    spans = []
    for start, end in pairwise([0, *sorted(ends), len(text)]):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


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


def without_bullet(line: str) -> str:
    return _BULLET.sub("", line.strip())
