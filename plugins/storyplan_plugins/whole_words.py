"""The units that a plan keeps or drops whole."""

from typing import TYPE_CHECKING

from storyplan import Story

if TYPE_CHECKING:
    from spacy.tokens import Span, Token


def whole_words(span: Span, story: Story) -> list[Span]:
    """`span` in words and marks. "can't", "well-known" and a placeholder's mention are one each."""
    words, start = [], span.start
    for token in span:
        if token.i + 1 == span.end or not _joined(token, token.nbor(), story):
            words.append(span.doc[start : token.i + 1])
            start = token.i + 1
    return [word for word in words if not word[0].is_space]


def _joined(token: Token, after: Token, story: Story) -> bool:
    if story.slots_in((after.idx, after.idx)):
        return True
    inner = (each.text == "-" or not (each.is_punct or each.is_space) for each in (token, after))
    return not token.whitespace_ and all(inner)
