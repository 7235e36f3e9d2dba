"""Keeping a small model out of loops, without punishing it for following its plan."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import pairwise
from math import log2

#: Repeats of fewer tokens are ordinary language.
_FREE_REPEAT = 2
#: A planned phrase or name may come back, but not a planned sentence.
_PLANNED_REPEAT = 4
_GROWTH = 1.75
_LONGEST = 24
#: A word counts as used for this many tokens.
_MEMORY = 300
_REUSE_IN_TEXT = 0.7
#: One-line plans that reuse their words send the story round in circles.
_REUSE_IN_LISTS = 2.0
#: No one verb is likely, so under a small top-k every frame of a plan would open with "is".
_REUSE_AS_OPENER = 2.0


class LoopGuard:
    """Penalties for one segment: on repeating a passage, and on wearing a word out.

    `written` is the earlier text of the segment's own level, and `planned` is the prompt and the
    other levels. Tokens among `words` can wear out, and so can any as the next after `breaks`.
    """

    def __init__(
        self,
        written: Sequence[int],
        planned: Sequence[int],
        words: Container[int],
        is_list: bool,
        breaks: Container[int] = (),
    ) -> None:
        self._written, self._planned = _Matcher(written), _Matcher(planned)
        self._words, self._breaks = words, breaks
        self._reuse = _REUSE_IN_LISTS if is_list else _REUSE_IN_TEXT
        self._allowance = Counter(() if is_list else planned)
        self._still_to_use = set(self._allowance)

    def add(self, token: int) -> None:
        self._planned.follow(token)
        self._written.follow(token)
        self._written.append(token)
        self._still_to_use.discard(token)

    def penalties(self) -> dict[int, float]:
        penalties = defaultdict[int, float](float)
        free = self._planned.continuations()
        for token, length in self._written.continuations().items():
            if (excess := length - min(free.get(token, 0), _PLANNED_REPEAT)) >= _FREE_REPEAT:
                penalties[token] += _GROWTH ** (min(excess, _LONGEST) - _FREE_REPEAT)
        for token, uses in (Counter(self._written.tokens[-_MEMORY:]) - self._allowance).items():
            if token in self._words and token not in self._still_to_use:
                penalties[token] += self._reuse * log2(1 + uses)
        for token, uses in self._openers().items():
            penalties[token] += _REUSE_AS_OPENER * log2(1 + uses)
        return penalties

    def _openers(self) -> Counter[int]:
        """At the start of an entry, the tokens that earlier entries started with."""
        recent = self._written.tokens[-_MEMORY:]
        if not recent or recent[-1] not in self._breaks:
            return Counter()
        return Counter(token for before, token in pairwise(recent) if before in self._breaks)


class _Matcher:
    """Tracks where, in a list of tokens, the end of the new text has been seen."""

    def __init__(self, tokens: Sequence[int]) -> None:
        self.tokens: list[int] = []
        self._places: dict[int, list[int]] = defaultdict(list)
        #: The length of the match that ends just before each place.
        self._matches: dict[int, int] = {}
        for token in tokens:
            self.append(token)

    def append(self, token: int) -> None:
        self._places[token].append(len(self.tokens))
        self.tokens.append(token)

    def follow(self, token: int) -> None:
        self._matches = {at + 1: self._matches.get(at, 0) + 1 for at in self._places[token]}

    def continuations(self) -> dict[int, int]:
        """The longest match that each token would extend."""
        longest: dict[int, int] = {}
        for at, length in self._matches.items():
            for token in self.tokens[at : at + 1]:
                longest[token] = max(length, longest.get(token, 0))
        return longest
