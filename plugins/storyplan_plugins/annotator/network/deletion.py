"""Sentence compression: whether each word stays."""

import torch
from torch import Tensor, nn

from storyplan_plugins.annotator.network.passage import Passage
from storyplan_plugins.neural.blocks import BothWays, in_rows, pick

_HIDDEN = 256
_KEEP_ABOVE = 0.4


class Deletion(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.context = BothWays(width, _HIDDEN)
        self.keep = nn.Linear(_HIDDEN, 1)

    def forward(self, passage: Passage, vectors: Tensor) -> Tensor:
        """(words,): the log-odds of staying."""
        odds = torch.empty(len(vectors))
        for _, words, real in in_rows(passage.spans, 32):
            odds[words[real]] = self.keep(self.context(pick(vectors, words), real))[real, 0].float()
        return odds

    def predict(self, passage: Passage, vectors: Tensor) -> list[bool]:
        return (self.forward(passage, vectors).sigmoid() > _KEEP_ABOVE).tolist()
