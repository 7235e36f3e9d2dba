"""Finding repeats as a text grows."""

from collections import defaultdict
from collections.abc import Sequence

_GROWTH, _LONGEST = 1.75, 24


def repeat_cost(length: int) -> float:
    return _GROWTH ** min(length, _LONGEST)


class Matcher[T]:
    """Tracks where, in a list of tokens, the end of the new text has been seen."""

    def __init__(self, tokens: Sequence[T]) -> None:
        self.tokens: list[T] = []
        self._places: dict[T, list[int]] = defaultdict(list)
        #: The length of the match that ends just before each place.
        self._matches: dict[int, int] = {}
        for token in tokens:
            self.append(token)

    def append(self, token: T) -> None:
        self._places[token].append(len(self.tokens))
        self.tokens.append(token)

    def follow(self, token: T) -> None:
        self._matches = {at + 1: self._matches.get(at, 0) + 1 for at in self._places[token]}

    def continuations(self, times: int = 1) -> dict[T, int]:
        """The longest match that each token would extend, at so many places."""
        lengths = defaultdict[T, list[int]](list)
        for at, length in self._matches.items():
            for token in self.tokens[at : at + 1]:
                lengths[token].append(length)
        return {
            token: sorted(each)[-times] for token, each in lengths.items() if len(each) >= times
        }
