"""Coreference: how likely each mention is to refer to each of its candidates, or to be new."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from storyplan_plugins.annotator.network.pairs import FACTS, SORTS, Pairs
from storyplan_plugins.neural.blocks import (
    DROPOUT,
    NEVER,
    BothWays,
    Features,
    dense,
    pick,
)

_MENTION, _PAIR = 192, 128
_ROWS = 128


class Links(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mention = dense(2 * width, _MENTION)
        self.sort = Features([2 * len(SORTS)], _MENTION)
        nn.init.normal_(self.sort.vectors, std=0.3)
        self.story = BothWays(_MENTION, _MENTION)
        self.dropout = nn.Dropout(DROPOUT)
        self.later = nn.Linear(_MENTION, 2 * _PAIR)
        self.earlier = nn.Linear(_MENTION, 2 * _PAIR)
        self.facts = Features(FACTS, _PAIR)
        nn.init.normal_(self.facts.vectors, std=0.05)
        self.score = nn.Sequential(nn.ReLU(), dense(_PAIR, _PAIR // 2), nn.Linear(_PAIR // 2, 1))
        self.new = nn.Linear(_MENTION, 1)

    def forward(self, pairs: Pairs, vectors: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Mentions (rows,), their candidates (rows, n) and log-probabilities (rows, 1 + n).

        The first probability is that of being a new entity.
        """
        ends = torch.cat([pick(vectors, pairs.heads), pick(vectors, pairs.starts)], -1)
        states = self.mention(ends) + self.sort(pairs.sorts * 2 + pairs.quoted)
        context = self.story(states[None], torch.ones(1, len(states), dtype=torch.bool))[0]
        states = self.dropout(states + context)
        later, earlier = self.later(states), self.earlier(states)
        for rows in torch.arange(len(states)).split(_ROWS):
            others = pairs.candidates(rows)
            shift, scale = later[rows, None].chunk(2, -1)
            added, scaled = pick(earlier, others.clamp(min=0)).chunk(2, -1)
            hidden = shift + added + scale * scaled + self.facts(*pairs.facts(rows, others))
            scores = self.score(hidden)[..., 0].float().masked_fill(others < 0, NEVER)
            yield rows, others, torch.cat([self.new(states[rows]), scores], 1).log_softmax(1)
