"""Lemmas, by the longest known ending of a word with its tag."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TABLE = Path(__file__).with_name("lemmas.json")
INFLECTED = ("NNS", "VBD", "VBG", "VBN", "VBP", "VBZ", "JJR", "JJS", "RBR", "RBS", "MD")


@dataclass(frozen=True)
class Lemmas:
    #: By tag, what each ending turns into: "ied" → "y". "^" is the start of the word.
    rules: dict[str, dict[str, str]]

    def of(self, word: str, tag: str) -> str:
        if tag.startswith("NNP") or word == "I":
            return word
        marked, rules = f"^{word.lower()}", self.rules.get(tag, {})
        ending = next((each for each in endings(marked) if each in rules), "")
        return (marked.removesuffix(ending) + rules.get(ending, ""))[1:] or word


def endings(word: str) -> Iterator[str]:
    """The longest first."""
    return (word[start:] for start in range(max(len(word) - 20, 0), len(word)))


@cache
def shipped_lemmas() -> Lemmas:
    return Lemmas(json.loads(TABLE.read_bytes()))
