"""What the text shows of each placeholder, with no model."""

import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from storyplan import find_slots, quotations, sentence_spans

#: How far to each side of a placeholder the rules look.
_NEAR = 40
_MARKS = r"""[ \t"“‘'*_(\[>–—-]*"""
_LINE_START = re.compile(rf"\n{_MARKS}\Z")
_SENTENCE_START = re.compile(rf"""(?<!\.\.)[.!?][)*_]* {_MARKS}\Z|\."?[”’'] {_MARKS}\Z|\." +\Z""")
_SPEECH_START = re.compile(r"""(?:[,:.!?"”] +["“‘'])[*_]*\Z""")
#: `"Stop!" he said` and `"Stop!" He ran` are both right.
_UNSURE = re.compile(r"""(?:[!?…—-]|\.\.)["”’'] +\Z|(?:\.\.|…|:) *\Z""")
_WORD_BEFORE = re.compile(r"([\w.]+) \Z")
_WORD_AFTER = re.compile(r"['’]\w*|(?: (?:\w+ly|also|just|never|always|still))? ([\w'’]+)")
NO, YES, UNSURE = range(3)


class Blank(NamedTuple):
    start: int
    end: int
    entity: str
    #: Whether it takes a capital: `NO`, `YES` or `UNSURE`.
    capital: int
    opens_line: bool
    sentence: int
    #: The number of the quotation around it, or -1.
    quotation: int
    before: str
    #: The next word, past any adverb, or an ending such as "'s".
    after: str


def find_blanks(text: str) -> list[Blank]:
    sentences = [start for start, _ in sentence_spans(text)]
    quoted = quotations(text)
    blanks = []
    for start, end, entity in find_slots(text):
        left = ("\n" if start <= _NEAR else "") + text[max(start - _NEAR, 0) : start]
        before, after = _WORD_BEFORE.search(left), _WORD_AFTER.match(text[end : end + _NEAR])
        number = bisect_left(quoted, (start + 1,)) - 1
        blanks.append(
            Blank(
                *(start, end, entity),
                capital=_capital(left),
                opens_line=bool(_LINE_START.search(left)),
                sentence=bisect_right(sentences, start),
                quotation=number if number >= 0 and start < quoted[number][1] else -1,
                before=before[1].lower() if before else "",
                after=(after[1] or after[0]).lower().replace("’", "'") if after else "",
            )
        )
    return blanks


def _capital(left: str) -> int:
    if re.search(r"\b(?:Mr|Mrs|Ms|Dr|St)\. \Z", left):
        return NO
    if any(rule.search(left) for rule in (_LINE_START, _SENTENCE_START, _SPEECH_START)):
        return YES
    return UNSURE if _UNSURE.search(left) else NO
