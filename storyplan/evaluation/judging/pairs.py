"""The blind pairs of a human evaluation, as in section 6.1 of Fan et al. (2019)."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, Self

from pydantic import TypeAdapter

from storyplan.errors import StoryplanError
from storyplan.evaluation.results.comparison import HUMAN, Comparison
from storyplan.storage import checksum

FORMAT = 1
MOST_WORDS = 200


class Pair(NamedTuple):
    #: Pairs with one prompt are resampled together.
    prompt: str
    left: str
    right: str


@dataclass(frozen=True)
class Key:
    """Who wrote what. Votes carry it, so that they can be counted when all else is gone."""

    #: Names the texts that were judged.
    texts: str
    baseline: str
    pairs: list[Pair]

    def encoded(self) -> str:
        """Unreadable at a glance in a page's source, but no secret."""
        return b64encode(TypeAdapter(Key).dump_json(self)).decode()

    @classmethod
    def decode(cls, text: str) -> Self:
        return TypeAdapter(cls).validate_json(b64decode(text, validate=True))


def blind_pairs(comparison: Comparison) -> tuple[Key, list[tuple[str, str]]]:
    """Each row's stories against the first row's, in a random order and on random sides."""
    writings = comparison.writings
    if not writings:
        raise StoryplanError("The comparison wrote no stories to judge. Pass write=True.")
    baseline, *others = writings
    rivals = [name for name in others if name != HUMAN] or others
    drawn = []
    for rival in rivals:
        both = list(zip(writings[baseline].stories, writings[rival].stories, strict=True))
        # Each row is on the left for half its pairs, so that a liking for one side cancels out.
        random = Random(checksum((story.story for pair in both for story in pair), 16))
        for number, (ours, theirs) in enumerate(random.sample(both, len(both))):
            prompt = checksum([ours.prompt or ours.id], 8)
            first, second = _trimmed(ours.story or "", theirs.story or "")
            if number % 2:
                drawn.append((random.random(), Pair(prompt, baseline, rival), (first, second)))
            else:
                drawn.append((random.random(), Pair(prompt, rival, baseline), (second, first)))
    drawn.sort()
    texts = [each for _, _, each in drawn]
    return Key(checksum(texts, 16), baseline, [pair for _, pair, _ in drawn]), texts


def _trimmed(*stories: str) -> list[str]:
    """The same number of words, broken off alike: neither length nor an ending gives one away."""
    length = min(MOST_WORDS, *(len(story.split()) for story in stories))
    rests = ("".join(story.split(maxsplit=length)[length:]) for story in stories)
    return [
        story[: len(story) - len(rest)].rstrip() + " …"
        for story, rest in zip(stories, rests, strict=True)
    ]
