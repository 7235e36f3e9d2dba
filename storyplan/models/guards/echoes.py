"""Keeping prose from saying the same words a third time, planned or not."""

from collections.abc import Sequence

from storyplan.models.guards.matcher import Matcher, repeat_cost
from storyplan.models.tokens import Codec

#: This many tokens may come any number of times: "out of the".
_FREE_ECHO = 3


class EchoGuard:
    """Capitals and marks don't count, since a model varies those to slip past a `LoopGuard`."""

    def __init__(self, written: Sequence[int], codec: Codec) -> None:
        self._codec, self._is_in_word = codec, False
        self._said = Matcher([codec.plain[token] for token in written if token in codec.plain])

    def add(self, token: int) -> None:
        self._is_in_word = token in self._codec.plain
        if text := self._codec.plain.get(token):
            self._said.follow(text)
            self._said.append(text)

    def penalties(self) -> dict[int, float]:
        return {
            token: repeat_cost(length)
            for text, length in self._said.continuations(times=2).items()
            if length >= _FREE_ECHO
            for token in self._codec.spelt_alike[text]
            # A word that has begun may end.
            if not self._is_in_word or self._codec.writable[token][0].isspace()
        }
