"""Mentions of people, places and groups: find each one's head word, then its two ends."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from storyplan_plugins.annotator.network.passage import Passage
from storyplan_plugins.neural.blocks import (
    DISTANCES,
    NEVER,
    Rows,
    bucket,
    dense,
    in_rows,
    pick,
)

KINDS = ("none", "name", "noun", "pronoun")
LABELS = ("PERSON", "FAC", "LOC", "GPE", "VEHICLE", "ORG")
_HIDDEN, _EDGE = 256, 96
_LIKELY = 0.4


class Mention(NamedTuple):
    start: int
    end: int
    head: int
    kind: str
    label: str


class Mentions(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = dense(width, _HIDDEN)
        self.kinds = nn.Linear(_HIDDEN, len(KINDS))
        self.labels = nn.Linear(_HIDDEN, len(LABELS))
        self.head = nn.Linear(width, 2 * _EDGE)
        self.edge = nn.Linear(width, 2 * _EDGE)
        self.reach = nn.Linear(width, DISTANCES * 2)
        self.score = nn.Parameter(torch.randn(2, _EDGE) / _EDGE**0.5)

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's scores for `KINDS` and for `LABELS`."""
        hidden = self.hidden(vectors)
        return self.kinds(hidden).float(), self.labels(hidden).float()

    def edges(
        self, passage: Passage, vectors: Tensor, heads: Tensor
    ) -> Iterator[tuple[Rows, Tensor]]:
        """(heads, length, 2): log-probabilities of being a mention's first word, and its last."""
        projected = self.edge(vectors)
        for rows in in_rows(passage.bounds[heads], 96):
            head = pick(vectors, heads[rows.numbers])
            offsets = rows.words - heads[rows.numbers, None]
            pairs = (self.head(head)[:, None] + pick(projected, rows.words)).relu()
            scores = (pairs.unflatten(-1, (2, -1)) * self.score.to(pairs)).sum(-1).float()
            reach = self.reach(head).unflatten(-1, (-1, 2))
            scores = scores + reach.take_along_dim(bucket(offsets)[..., None], 1)
            possible = torch.stack([offsets <= 0, offsets >= 0], -1) & rows.real[..., None]
            yield rows, scores.masked_fill(~possible, NEVER).log_softmax(1)

    def predict(self, passage: Passage, vectors: Tensor) -> list[Mention]:
        """In order of their heads. Mentions may nest, and no two have the same span."""
        kinds, labels = self.forward(vectors)
        chances = 1 - kinds.softmax(-1)[:, 0]
        heads = (chances > _LIKELY).nonzero()[:, 0]
        spans = torch.empty(len(heads), 2, dtype=torch.long)
        for rows, scores in self.edges(passage, vectors, heads):
            spans[rows.numbers] = rows.words.gather(1, scores.argmax(1))
        found = torch.column_stack(
            [spans, heads, kinds[heads, 1:].argmax(-1) + 1, labels[heads].argmax(-1)]
        )
        by_span = {
            (first, last): Mention(first, last + 1, head, KINDS[kind], LABELS[label])
            for first, last, head, kind, label in found[chances[heads].argsort()].tolist()
        }
        return sorted(by_span.values(), key=lambda mention: mention.head)
