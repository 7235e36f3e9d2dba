"""Keeping prose from saying the same words a third time, planned or not."""

from collections.abc import Sequence

from storyplan.models.guards.matcher import Matcher, repeat_cost
from storyplan.models.tokens import Codec
from storyplan.placeholders import STEM

#: This many tokens may come any number of times: "out of the".
_FREE_ECHO = 3


class EchoGuard:
    """Capitals and marks don't count, since a model varies those to slip past a `LoopGuard`."""

    def __init__(self, written: Sequence[int], codec: Codec) -> None:
        self._codec, self._last = codec, -1
        self._said = Matcher(list(filter(None, map(self._text, written))))

    def add(self, token: int) -> None:
        self._last = token
        if text := self._text(token):
            self._said.follow(text)
            self._said.append(text)

    def penalties(self) -> dict[int, float]:
        codec = self._codec
        return {
            token: repeat_cost(length)
            for text, length in self._said.continuations(times=2).items()
            if length >= _FREE_ECHO
            for token in codec.spelt_alike[text]
            # A word that has begun may end.
            if self._last not in codec.plain or codec.ends_word([self._last, token])
        }

    def _text(self, token: int) -> str | None:
        """A placeholder counts once, by its number."""
        return None if (text := self._codec.plain.get(token)) == STEM else text
