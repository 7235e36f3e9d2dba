"""Drawing one token."""

from random import Random

import numpy as np

from storyplan.errors import StoryplanError
from storyplan.models.base import NOT_A_NUMBER, Sampling
from storyplan.models.engines import Floats

_BLOCK = 256


def draw(logits: Floats, sampling: Sampling, random: Random) -> int:
    """One token from logits [vocabulary]."""
    if not np.isfinite(best := logits.max()):
        raise StoryplanError(NOT_A_NUMBER)
    if sampling.temperature == 0:
        return int(logits.argmax())
    tokens = np.arange(len(logits), dtype=np.int32)
    if 0 < sampling.top_k < len(logits):
        tokens = tokens[logits >= np.partition(logits, -sampling.top_k)[-sampling.top_k]]
        logits = logits[tokens]
    with np.errstate(over="ignore"):
        weights = np.exp((logits - best) / max(sampling.temperature, 1e-30))
    total = float(weights.sum())
    # Drawing again when a token lies outside the nucleus spares sorting the vocabulary.
    while True:
        # A running sum is slow, so it covers the blocks and then one block.
        start = _BLOCK * _pick(np.add.reduceat(weights, np.arange(0, len(weights), _BLOCK)), random)
        drawn = start + _pick(weights[start : start + _BLOCK], random)
        likelier = weights > weights[drawn]
        if weights[likelier].sum() < sampling.top_p * total or not likelier.any():
            return int(tokens[drawn])
        tokens, weights = tokens[likelier], weights[likelier]


def _pick(weights: Floats, random: Random) -> int:
    mass = weights.cumsum(dtype=float)
    return int(np.searchsorted(mass, random.random() * mass[-1], side="right"))


def log_chances(logits: Floats) -> Floats:
    shifted = logits - logits.max(-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))
