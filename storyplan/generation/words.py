"""A story's length, and each paragraph's share of it."""

from dataclasses import dataclass
from math import ceil
from typing import Self

from storyplan.decomposition import Plan
from storyplan.errors import StoryplanError

#: A paragraph that runs past this has lost its event.
PARAGRAPH_WORDS = 300
#: With less than this left, a paragraph is the last.
_LAST_PARAGRAPH_WORDS = 60
_SENTENCE_WORDS = 20
#: A line of phrases gets a word for this many of its text's, and at least one short phrase.
_WORDS_PER_PLANNED, _SHORTEST_PLAN = 5, 6


@dataclass(frozen=True)
class Words:
    least: int = 1
    most: int = 1000

    def __post_init__(self) -> None:
        if not 0 <= self.least <= self.most or not self.most:
            raise StoryplanError(f"No story has {self.least} to {self.most} words. Give MIN:MAX.")

    @classmethod
    def parse(cls, text: str) -> Self:
        """From "150:250", "150:" or ":250"."""
        least, colon, most = (part.strip() for part in text.partition(":"))
        if not colon or not (least + most).isdecimal():
            raise StoryplanError(f"Can't read {text!r} as MIN:MAX words, such as 150:250.")
        lowest = int(least or cls.least)
        return cls(lowest, int(most) if most else max(cls.most, 2 * lowest))

    def share(self, written: int, paragraphs_left: int) -> tuple[int, int]:
        """The range for the next of a known number of paragraphs."""
        most = max(1, (self.most - written) // paragraphs_left)
        least = min(most, max(1, ceil((self.least - written) / paragraphs_left)))
        return least, min(most, max(PARAGRAPH_WORDS, 2 * least))

    def open_share(self, written: int) -> tuple[int, int]:
        """The range for the next paragraph, when the model decides how many follow."""
        last = self.most - written < _LAST_PARAGRAPH_WORDS
        return self.share(written, 1) if last else (1, min(self.most - written, PARAGRAPH_WORDS))

    def is_complete(self, written: int, wants_to_stop: bool) -> bool:
        return written >= self.least and (wants_to_stop or self.most - written < _SENTENCE_WORDS)


def plan_range(plan: Plan, words: Words | None) -> tuple[int, int]:
    """A plan is kept to a length that a text of `words` can get through."""
    if words and plan.proportion is not None:
        most = min(plan.max_words, ceil(plan.proportion * words.most))
        return min(int(plan.proportion * words.least), 2 * most // 3), most
    if words and plan.one_line:
        return 0, min(plan.max_words, max(_SHORTEST_PLAN, words.most // _WORDS_PER_PLANNED))
    return 0, plan.max_words
