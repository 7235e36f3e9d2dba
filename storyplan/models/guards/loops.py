"""Keeping a small model out of loops, without punishing it for following its plan."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from itertools import pairwise
from math import log2

from storyplan.models.base import Sampling
from storyplan.models.guards.matcher import Matcher, repeat_cost
from storyplan.models.tokens import Codec

#: Repeats of fewer tokens are ordinary language.
_FREE_REPEAT = 2
#: A planned phrase or name may come back, but not a planned sentence.
_PLANNED_REPEAT = 4
#: A word counts as used for this many tokens.
_MEMORY = 300
_REUSE_IN_TEXT = 0.7
#: One-line plans that reuse their words send the story round in circles.
_REUSE_IN_LISTS = 2.0
#: No one verb or noun is likely, so under narrow sampling every frame would be "is | it".
_REUSE_AS_OPENER, _REUSE_AS_FIELD = 3.5, 0.7
#: Sampling is narrow below either. Any wider, and worn openers give way to words that are no verbs.
_WIDE_TOP_K, _WIDE_TEMPERATURE = 100, 0.8


class LoopGuard:
    """Penalties for one segment: on repeating a passage, and on wearing a word out.

    `written` is the earlier text of the segment's own level, and `planned` is the prompt and the
    other levels. Tokens among `words` can wear out, and so can any as the next after one of
    `breaks`, at that one's rate.
    """

    def __init__(
        self,
        written: Sequence[int],
        planned: Sequence[int],
        words: Container[int],
        is_list: bool = False,
        breaks: Mapping[int, float] | None = None,
    ) -> None:
        self._written, self._planned = Matcher(written), Matcher(planned)
        self._words, self._breaks = words, breaks or {}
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
                penalties[token] += repeat_cost(excess - _FREE_REPEAT)
        recent = self._written.tokens[-_MEMORY:]
        for token, uses in (Counter(recent) - self._allowance).items():
            if token in self._words and token not in self._still_to_use:
                penalties[token] += self._reuse * log2(1 + uses)
        if recent and (rate := self._breaks.get(recent[-1])):
            openers = (token for last, token in pairwise(recent) if self._breaks.get(last) == rate)
            for token, uses in Counter(openers).items():
                penalties[token] += rate * log2(1 + uses)
        return penalties


def plan_breaks(codec: Codec, sampling: Sampling) -> dict[int, float]:
    """The tokens that a plan's entries and fields start after, for a `LoopGuard`."""
    if not (0 < sampling.top_k < _WIDE_TOP_K or sampling.temperature < _WIDE_TEMPERATURE):
        return {}
    fields = dict.fromkeys(codec.bars, _REUSE_AS_FIELD)
    return fields | dict.fromkeys(codec.entry_ends, _REUSE_AS_OPENER)
