"""Keeping the cast small. A small model brings in a new placeholder where it means an old one."""

from collections.abc import Sequence
from itertools import pairwise
from math import log2
from string import digits

from storyplan.models.tokens import Codec
from storyplan.placeholders import STEM

_NEWCOMER = 1.5


class CrowdGuard:
    """A new placeholder costs more, the more there are in the plans and the text so far."""

    def __init__(self, before: Sequence[int], codec: Codec) -> None:
        self._stems = set(codec.spelt_alike.get(STEM, ()))
        self._numbers = {token for each in digits for token in codec.spelt_alike.get(each, ())}
        self._known = {token for last, token in pairwise(before) if last in self._stems}
        self._is_at_number = False

    def add(self, token: int) -> None:
        if self._is_at_number:
            self._known.add(token)
        self._is_at_number = token in self._stems

    def penalties(self) -> dict[int, float]:
        if not self._is_at_number:
            return {}
        cost = _NEWCOMER * log2(1 + len(self._known & self._numbers))
        return dict.fromkeys(self._numbers - self._known, cost)
