"""What a model sees of a story that is longer than its context.

The head (chain, prompt and plans) always stays, and the oldest text after it leaves in strides.
Generation, scoring and training share this rule, so every token is predicted and none twice.
In generation alone, a small model forgets sooner.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storyplan.errors import StoryplanError
from storyplan.models.tokens import FREE, Encoded

#: A model with fewer weights feeds on its own habits, until a long text is nothing else.
SMALL_MODEL = 500_000_000
#: So past this many tokens after the head, it writes from no more than the latest few.
_LONG_TEXT, _RECENT = 1536, 450


class Example(NamedTuple):
    """One pass of the model: `tokens[1:]` are predicted, and `owners` pay for them."""

    tokens: NDArray[np.int32]
    owners: NDArray[np.int32]
    roles: NDArray[np.int8]


def visible(tokens: list[int], head: int, context: int) -> list[int]:
    """The tokens from which the next one is predicted."""
    excess = len(tokens) - context
    if excess <= 0:
        return tokens
    return tokens[:head] + tokens[head + _in_strides(excess, _stride(head, context)) :]


def forgotten(length: int) -> int:
    """How many of the `length` tokens after the head a small model writes without."""
    return _in_strides(length - _RECENT, _RECENT // 3) if length > _LONG_TEXT else 0


def examples(encoded: Encoded, context: int) -> Iterator[Example]:
    """The passes that predict each paid token once."""
    tokens, owners = np.array(encoded.tokens, np.int32), np.array(encoded.owners, np.int32)
    roles = np.array(encoded.roles, np.int8)
    head, start, stop, dropped = encoded.head, 1, context + 1, 0
    while True:
        kept = np.r_[: min(head, stop), head + dropped : min(stop, len(tokens))]
        paid = np.where(kept >= start, owners[kept], FREE)[1:]
        if (paid != FREE).any():
            yield Example(tokens[kept], paid, roles[kept])
        if stop >= len(tokens):
            return
        stride = _stride(head, context)
        start, stop, dropped = stop, stop + stride, dropped + stride


def _in_strides(excess: int, stride: int) -> int:
    return excess + -excess % stride


def _stride(head: int, context: int) -> int:
    if context - head < max(3, context // 8):
        raise StoryplanError(
            f"The prompt and the plans take {head:,} tokens, which leaves too little of the "
            f"model's {context:,} for the story. Shorten them, or use a longer-context model."
        )
    return (context - head) // 3
