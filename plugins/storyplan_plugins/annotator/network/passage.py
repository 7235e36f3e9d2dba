"""The network's view of a text: words, with no white space, in sentences."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from spacy.tokens import Doc
from torch import Tensor

from storyplan.dialogue import quotations

#: A longer sentence is read in parts, which keeps the cost of a word bounded.
MAX_SENTENCE = 110
_PLAIN = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "…": "...", "—": "--", "–": "-"})


@dataclass
class Passage:
    words: list[str]
    #: Each word's token in the doc.
    tokens: list[int]
    sentences: list[tuple[int, int]]
    #: (words, 2): the first word of the quotation around a word and the word after it; else -1.
    quotations: Tensor

    @classmethod
    def of(cls, doc: Doc) -> Self:
        tokens = [token for token in doc if not token.is_space]
        sentences, start = [], 0
        for sentence in doc.sents:
            end = start + sum(not token.is_space for token in sentence)
            sentences += [
                (at, min(at + MAX_SENTENCE, end)) for at in range(start, end, MAX_SENTENCE)
            ]
            start = end
        offsets = torch.tensor([token.idx for token in tokens])
        quoted = torch.full((len(tokens), 2), -1)
        for span in torch.searchsorted(offsets, torch.tensor(quotations(doc.text)).view(-1, 2)):
            quoted[span[0] : span[1]] = span
        words = [token.text.translate(_PLAIN) for token in tokens]
        return cls(words, [token.i for token in tokens], sentences, quoted)

    @cached_property
    def spans(self) -> Tensor:
        """(sentences, 2)"""
        return torch.tensor(self.sentences, dtype=torch.long).view(-1, 2)

    @cached_property
    def sentence_numbers(self) -> Tensor:
        """(words,): the sentence that each word is in."""
        return torch.repeat_interleave(self.spans[:, 1] - self.spans[:, 0])

    @cached_property
    def bounds(self) -> Tensor:
        """(words, 2): the span of the sentence that each word is in."""
        return self.spans[self.sentence_numbers]
