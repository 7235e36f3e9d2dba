"""A layout as source and target texts: each segment is written from all that comes before it."""

from collections.abc import Iterator
from typing import NamedTuple

from storyplan import End
from storyplan.toolkit import PROMPT, Layout, bare
from storyplan_plugins.conv.vocabulary import END, NEXT, SPECIALS
from storyplan_plugins.conv.words import split


class Task(NamedTuple):
    """What one network is for."""

    chain: str
    level: str


def pairs(layout: Layout) -> Iterator[Layout]:
    """The layout up to each segment that is not given."""
    return (layout[: at + 1] for at, segment in enumerate(layout) if not segment.given)


def task_of(pair: Layout) -> Task:
    return Task(pair[0].text.replace(" ", ""), pair[-1].level)


def source_words(pair: Layout) -> list[str]:
    """A prompt has no header, so that a published prompt-to-story model finds what it knows."""
    words = []
    for segment in bare(pair[:-1]):
        words += [f"<{segment.level}>"] * (segment.level != PROMPT) + split(segment.text)
    return [*words, SPECIALS[END]]


def target_words(pair: Layout) -> list[str]:
    segment = pair[-1]
    goes_on = segment.prose and segment.end is End.NEXT
    ending = [] if segment.end is End.CUT else [SPECIALS[NEXT if goes_on else END]]
    return split(segment.text) + ending
