"""Drawing one token."""

from random import Random

import torch
from torch import Tensor

from storyplan.models.base import Sampling


def draw(logits: Tensor, sampling: Sampling, random: Random) -> int:
    """One token from logits [vocabulary]."""
    if sampling.temperature == 0:
        return int(logits.argmax())
    values, tokens = logits.topk(min(sampling.top_k or len(logits), len(logits)))
    mass = ((values - values[0]).double() / sampling.temperature).softmax(0).cumsum(0)
    nucleus = mass[torch.searchsorted(mass, sampling.top_p * mass[-1])]
    return int(tokens[torch.searchsorted(mass, random.random() * nucleus)])
