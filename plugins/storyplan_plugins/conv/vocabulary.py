"""A list of words, numbered as fairseq numbers them."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from math import log
from typing import Self

#: fairseq has no use for its first. Here it ends a paragraph that another follows.
SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")
NEXT, _, END, UNKNOWN = range(len(SPECIALS))


class Vocabulary:
    def __init__(self, words: list[str]) -> None:
        """`words` start with `SPECIALS`."""
        self.words = words
        self._numbers = {word: number for number, word in enumerate(words)}

    @classmethod
    def of(cls, texts: Iterable[list[str]], min_count: int, size: int) -> Self:
        counts = Counter(word for text in texts for word in text if word not in SPECIALS)
        common = counts.most_common(size - len(SPECIALS))
        return cls([*SPECIALS, *(word for word, count in common if count >= min_count)])

    def __len__(self) -> int:
        return len(self.words)

    def numbers(self, words: Iterable[str]) -> list[int]:
        return [self._numbers.get(word, UNKNOWN) for word in words]

    def spelling_nats(self, words: Iterable[str]) -> float:
        """What it costs to say which word each `<unk>` is. Without this there is no bound."""
        unknown = (word for word in words if word not in self._numbers)
        return sum(self._byte_nats[byte] for word in unknown for byte in _spelled(word))

    @cached_property
    def _byte_nats(self) -> list[float]:
        counts = Counter(b"".join(map(_spelled, self.words)) + bytes(range(256)))
        return [log(counts.total() / counts[byte]) for byte in range(256)]


def _spelled(word: str) -> bytes:
    return f"{word} ".encode()
