"""Keeping a one-line plan to its prompt. Drawn among rare words, it soon strays."""

import re

from storyplan.layout import PROMPT
from storyplan.models.base import Request
from storyplan.models.tokens import Codec

#: Not the parts of "isn't" or "you're".
_WORD = re.compile(r"(?<![\w'’])[^\W\d_]{3,}(?!\w|['’]t\b)")


class Topic:
    """The prompt's words that a plan has yet to use, each by its first token."""

    def __init__(self, request: Request, codec: Codec) -> None:
        def so_far(level: str) -> str:
            return " ".join(each.text for each in request.context if each.level == level).lower()

        is_led = request.one_line and not request.blank.prose and request.sampling.guidance
        words = _WORD.findall(so_far(PROMPT)) if is_led else ()
        firsts = {token for word in words for token in codec.encode_text(f" {word}")[:1]}
        said = f" {so_far(request.blank.level)}" if firsts else ""
        starts = ((token, codec.writable[token]) for token in firsts & codec.words)
        self._starts = {token: start for token, start in starts if start not in said}

    def tokens(self, text: str) -> list[int]:
        """Those that start no word of `text` either."""
        said = f" {text}".lower() if self._starts else ""
        return [token for token, start in self._starts.items() if start not in said]
