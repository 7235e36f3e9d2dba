"""Labelled sentences as the network reads them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise
from random import Random

import spacy
from spacy.tokens import Doc
from spacy.vocab import Vocab

from recipes.annotator.corpora import Document, Sentence
from storyplan_plugins.annotator.network.passage import MAX_SENTENCE, Passage


@dataclass
class Batch:
    sentences: list[Sentence]

    @cached_property
    def placed(self) -> list[tuple[int, Sentence]]:
        """Each sentence, after the number of words that come before it."""
        firsts = accumulate((len(sentence.words) for sentence in self.sentences), initial=0)
        return list(zip(firsts, self.sentences, strict=False))

    @cached_property
    def passage(self) -> Passage:
        # A line for each sentence tells a quotation mark that opens from one that closes.
        lines = [[*sentence.words, "\n"] for sentence in self.sentences]
        words = [word for line in lines for word in line]
        spaces = ["\n" not in pair for pair in pairwise([*words, "\n"])]
        starts: list[bool | int | None] = [at == 0 for line in lines for at in range(len(line))]
        return Passage.of(Doc(_vocab(), words, spaces, sent_starts=starts))


def shuffled(documents: list[Document], words: int, random: Random) -> Iterator[Batch]:
    """Endless batches of about `words`, each from several documents."""
    batch: list[Sentence] = []
    while True:
        runs = [run for document in documents for run in _runs(document, random)]
        random.shuffle(runs)
        for run in runs:
            batch += [sentence for sentence in run if len(sentence.words) <= MAX_SENTENCE]
            if sum(len(sentence.words) for sentence in batch) >= words:
                yield Batch(batch)
                batch = []


def excerpts(documents: list[Document], words: int, random: Random) -> Iterator[Batch]:
    """Endless batches of about `words`, each an unbroken part of one document."""
    while True:
        for document in random.sample(documents, len(documents)):
            length = len(document) * words // sum(len(sentence.words) for sentence in document)
            # Overshooting gives a document's two ends as many turns as its middle.
            start = random.randint(-length // 2, len(document) - length // 2)
            start = max(0, min(start, len(document) - length))
            yield Batch(document[start : start + length])


def _runs(document: Document, random: Random) -> Iterator[Document]:
    start = 0
    while start < len(document):
        end = start + random.randint(1, 5)
        yield document[start:end]
        start = end


@cache
def _vocab() -> Vocab:
    return spacy.blank("en").vocab
