"""When a generated segment may end, and where it is cut if it runs too long."""

import re
from dataclasses import replace

from storyplan.models.base import Request
from storyplan.segment import End, Segment
from storyplan.sentences import count_words, sentence_ends

#: Stops text that has no spaces, where words can't be counted.
_TOKENS_PER_WORD = 6


def may_end(request: Request, text: str) -> bool:
    """Prose ends on a sentence, unless it is written without any."""
    if count_words(text) < request.min_words:
        return False
    ends = sentence_ends(text) if request.blank.prose else []
    return not ends or not text[ends[-1] :].strip()


def overran(request: Request, text: str, tokens: int) -> bool:
    words = request.max_words
    return count_words(text) > words or tokens > _TOKENS_PER_WORD * (words + 4)


def settled(text: str) -> str:
    """The sentences of `text` that later tokens can't change."""
    written = len(text.rstrip())
    return text[: max((end for end in sentence_ends(text) if end < written), default=0)]


def cut_short(request: Request, text: str) -> Segment:
    """The segment for a text that overran."""
    words = list(re.finditer(r"\S+", text))[: request.max_words]
    text = settled(text) or text[: words[-1].end() if words else 0]
    if request.blank.prose:
        text += _closing_quote(text.rpartition("\n")[2])
    return replace(request.blank, text=text, end=End.CUT)


def _closing_quote(line: str) -> str:
    return '"' if line.count('"') % 2 else "”" if line.count("“") > line.count("”") else ""
