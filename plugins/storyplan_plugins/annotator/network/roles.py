"""Semantic roles: for each verb and role, one span of the sentence or none.

A span's score is a score for its start plus one for its end, so the best span and the sum over
all spans each take one scan of the sentence.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from storyplan_plugins.annotator.network.passage import Passage
from storyplan_plugins.neural.blocks import (
    DISTANCES,
    DROPOUT,
    NEVER,
    BothWays,
    Features,
    Rows,
    bucket,
    in_rows,
    pick,
)

_MODIFIERS = ("NEG", "MOD", "TMP", "LOC", "DIR", "MNR", "PRP", "CAU", "ADV", "DIS", "EXT", "PRD")
ROLES = (
    *(f"ARG{number}" for number in range(6)),
    *(f"ARGM-{kind}" for kind in (*_MODIFIERS, "GOL", "COM", "PRR")),
    *("R-ARG0", "R-ARG1", "R-ARG2", "C-ARG1", "C-ARG2"),
)
_HIDDEN = 256
_VERBS_PER_BATCH = 40
_LIKELY = 0.35

Argument = tuple[str, int, int]


class SpanScores(NamedTuple):
    """Each of shape (verbs, length, roles). Having no such argument scores 0."""

    starts: Tensor
    ends: Tensor
    inside: Tensor

    def log_total(self) -> Tensor:
        """(verbs, roles)"""
        return nn.functional.softplus((self.starts.logcumsumexp(1) + self.ends).logsumexp(1))


class Roles(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.word = nn.Linear(width, _HIDDEN)
        self.verb = nn.Linear(width, 2 * _HIDDEN)
        self.place = Features([2 * DISTANCES], _HIDDEN)
        nn.init.normal_(self.place.vectors, std=0.5)
        self.layers = nn.ModuleList(BothWays(_HIDDEN, _HIDDEN) for _ in range(2))
        self.dropout = nn.Dropout(DROPOUT / 2)
        self.out = nn.Linear(_HIDDEN, 3 * len(ROLES))
        nn.init.constant_(self.out.bias, -2)

    def forward(
        self, passage: Passage, vectors: Tensor, verbs: Tensor
    ) -> Iterator[tuple[Rows, SpanScores]]:
        projected = self.word(vectors)
        for rows in in_rows(passage.bounds[verbs], _VERBS_PER_BATCH):
            verb = verbs[rows.numbers, None]
            shift, scale = self.verb(pick(vectors, verb)).chunk(2, -1)
            offsets = rows.words - verb
            states = pick(projected, rows.words) * (1 + scale) + shift
            states = states + self.place(bucket(offsets) + DISTANCES * (offsets > 0))
            states = self.layers[0](states, rows.real)
            states = states + self.layers[1](self.dropout(states), rows.real)
            starts, ends, inside = self.out(states).float().chunk(3, -1)
            # A span also earns `inside` for each of its words, and never holds its verb.
            earned = nn.functional.logsigmoid(inside).masked_fill(offsets[..., None] == 0, -50)
            total = earned.cumsum(1)
            ends = (ends + total).masked_fill(~rows.real[..., None], NEVER)
            yield rows, SpanScores(starts - total + earned, ends, inside)

    def predict(self, passage: Passage, vectors: Tensor, verbs: list[int]) -> list[list[Argument]]:
        frames: list[list[Argument]] = [[] for _ in verbs]
        for rows, scores in self.forward(passage, vectors, torch.tensor(verbs, dtype=torch.long)):
            best_starts, starts = scores.starts.cummax(1)
            best, ends = (best_starts + scores.ends).max(1)
            chances = (best - scores.log_total()).exp()
            row, role = (chances > _LIKELY).nonzero(as_tuple=True)
            first, last = rows.words[row, 0], ends[row, role]
            found = torch.stack(
                [rows.numbers[row], role, first + starts[row, last, role], first + last + 1], 1
            )
            for verb, number, start, end in found[(-chances[row, role]).argsort()].tolist():
                if all(end <= other[1] or other[2] <= start for other in frames[verb]):
                    frames[verb].append((ROLES[number], start, end))
        return [sorted(frame, key=lambda argument: argument[1]) for frame in frames]
