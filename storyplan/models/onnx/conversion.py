"""All that writing needs of a model once it is converted, and its place in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

from pydantic import BaseModel

from storyplan.cache import Cache

#: Each run has a conversion of its own, so old ones have to go.
_MOST_BYTES = 4e9


class Facts(BaseModel):
    context: int
    is_small: bool
    #: The tokens that open every layout.
    opening: list[int]
    #: Of their keys and values: (2 * layers, heads, tokens, size).
    cache_shape: tuple[int, int, int, int]
    bos_token_id: int | None
    eos_token_id: int
    all_special_ids: list[int]


@dataclass(frozen=True)
class Conversion:
    facts: bytes
    tokenizer: bytes
    #: The opening's keys and values, from the float model. Its states are huge in a few places, and
    #: every later token attends to them, so rounding these would treble the whole error.
    opening: bytes
    trunk: bytes
    head: bytes

    @classmethod
    def load(cls, key: Sequence[object]) -> Self | None:
        parts = [part for field in fields(cls) if (part := _cache().get([*key, field.name]))]
        return cls(*parts) if len(parts) == len(fields(cls)) else None

    def save(self, key: Sequence[object]) -> None:
        cache = _cache()
        for name, part in vars(self).items():
            cache.put([*key, name], part)
        cache.trim(_MOST_BYTES)


def cache_names(layers: int) -> list[str]:
    return [f"{kind}{number}" for number in range(layers) for kind in ("keys", "values")]


def _cache() -> Cache:
    return Cache("onnx", compress=False)
