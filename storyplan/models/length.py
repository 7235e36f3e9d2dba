"""When a generated segment may end, and where it is cut if it runs too long."""

import re
from dataclasses import replace

from storyplan.models.base import Request
from storyplan.segment import End, Segment
from storyplan.sentences import count_words, ends_on_sentence, sentence_ends

#: Stops text that has no spaces, where words can't be counted.
_TOKENS_PER_WORD = 6


def may_end(request: Request, text: str) -> bool:
    """Prose ends on a sentence. Verse may have none, unless a length was asked for."""
    if count_words(text) < request.min_words:
        return False
    if not request.blank.prose or ends_on_sentence(text):
        return True
    return request.min_words <= 1 and not sentence_ends(text)


def overran(request: Request, text: str, tokens: int) -> bool:
    words = request.max_words
    return count_words(text) > words or tokens > _TOKENS_PER_WORD * (words + 4)


def settled(text: str) -> str:
    """The sentences of `text` that later tokens can't change."""
    written = len(text.rstrip())
    return text[: max((end for end in sentence_ends(text) if end < written), default=0)]


def whole_entries(plan: str) -> str:
    """The plan without its unfinished line, sentence or phrase, unless that is all it has."""
    ends = plan.rfind("\n"), len(settled(plan)), plan.rfind(";")
    return plan[: next((end for end in ends if end > 0), None)]


def cut_short(request: Request, text: str) -> Segment:
    """The segment that ends with `text`, or with as many of its words as fit."""
    words = list(re.finditer(r"\S+", text))[: request.max_words]
    text = text[: words[-1].end() if words else 0]
    if request.blank.prose:
        text += _closing_quote(text.rpartition("\n")[2])
    return replace(request.blank, text=text, end=End.CUT)


def _closing_quote(line: str) -> str:
    return '"' if line.count('"') % 2 else "”" if line.count("“") > line.count("”") else ""
