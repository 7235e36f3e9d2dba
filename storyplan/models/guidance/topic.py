"""Keeping a one-line plan to its prompt. Drawn among rare words, it soon strays."""

import re

from storyplan.layout import PROMPT
from storyplan.models.base import Request
from storyplan.models.tokens import Codec

_WORD = re.compile(r"[^\W\d_]+")


class Topic:
    """The prompt's content words that a plan has yet to use."""

    def __init__(self, request: Request, codec: Codec) -> None:
        blank = request.blank

        def words(level: str) -> set[str]:
            return _words(" ".join(each.text for each in request.context if each.level == level))

        is_led = request.one_line and not blank.prose and request.sampling.guidance
        unused = words(PROMPT) - words(blank.level) if is_led else ()
        self._starts = {
            word: token
            for word in unused
            for token in codec.encode_text(f" {word}")[:1]
            if token in codec.words
        }

    def tokens(self, text: str) -> list[int]:
        """The first tokens of those that `text` lacks too."""
        said = _words(text) if self._starts else ()
        return [token for word, token in self._starts.items() if word not in said]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
