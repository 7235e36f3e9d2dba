"""The events that a story is given, and how many paragraphs of what length follow from them."""

from collections.abc import Mapping

from storyplan.generation.edits import GO_ON, INVENT
from storyplan.generation.words import PARAGRAPH_WORDS, Words


class Outline:
    """`levels` are the interleaved plans that were given, which may be none."""

    def __init__(self, levels: Mapping[str, str], words: Words | None) -> None:
        self._entries = {name: text.split("\n") for name, text in levels.items()}
        self.given = max(map(len, self._entries.values()), default=0)
        is_closed = any(lines[-1] != GO_ON for lines in self._entries.values())
        #: The number of paragraphs, unless the model decides it.
        self.total = self.given if is_closed else None
        most = self.given * PARAGRAPH_WORDS
        self._words = words or Words(1, most if is_closed else max(most, Words.most))

    def entry(self, plan: str, number: int) -> str | None:
        """None if the model is to invent it."""
        (entry,) = self._entries.get(plan, [])[number : number + 1] or [INVENT]
        return None if entry in (INVENT, GO_ON) else entry

    def after(self, plan: str, count: int) -> list[str]:
        """What is left of a plan when `count` of its entries are written."""
        return self._entries.get(plan, [])[count:] or ([] if self.total else [GO_ON])

    def share(self, number: int, written: int) -> Words:
        """The length of a paragraph that follows `written` words."""
        if self.total:
            return Words(*self._words.share(written, self.total - number))
        if number + 1 < self.given:
            return Words(1, self._words.share(written, self.given - number)[1])
        return Words(*self._words.open_share(written))

    def ends(self, number: int, written: int, wants_to_stop: bool) -> bool:
        if number + 1 < self.given:
            return False
        return bool(self.total) or self._words.is_complete(written, wants_to_stop)
