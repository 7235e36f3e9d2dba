"""The stories that a comparison tests on, and those that its models may have learnt from."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path

from storyplan.abstraction.levels import cut
from storyplan.corpus import Corpus
from storyplan.corpus.stories import Stories, opened
from storyplan.errors import StoryplanError
from storyplan.record import Record
from storyplan.selection import select

SAMPLE = Path(__file__).with_name("sample.jsonl")
SAMPLE_NOTE = (
    "The stories are storyplan's small sample, which is model-written, also in the row called "
    "human. It shows how the command works; name a CORPUS for figures to report."
)


class Material:
    def __init__(
        self,
        corpus: Stories | None,
        split: str,
        limit: int | None,
        max_words: int,
        train_stories: int | None,
    ) -> None:
        self.is_sample = corpus is None
        self.max_words = max_words
        self.train_stories = train_stories
        self._source = opened(SAMPLE if corpus is None else corpus)
        self.stories = list(select(self._source, split, limit, max_words))
        if train_stories and not next(self.training(), None):
            raise StoryplanError(
                "--train-stories needs a corpus with a train split, and this has no such stories."
            )

    def training(self) -> Iterator[Record]:
        """The corpus's train split, or the part of it that the comparison trains on."""
        if isinstance(self._source, Corpus):
            yield from self._source.read("train", self.train_stories)

    def learnt(self, split: str, count: int) -> Iterator[Record]:
        """The first stories of a split, cut like the compared ones. No run has learnt a bad row."""
        if isinstance(self._source, Corpus):
            lenient = copy(self._source)
            lenient.skip_bad_rows = True
            yield from (cut(story, self.max_words) for story in lenient.read(split, count))
