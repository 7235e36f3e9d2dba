"""Key phrases by RAKE (Rose et al. 2010), and the `phrase; phrase` line that holds them."""

import re
from collections import defaultdict
from collections.abc import Iterable

from storyplan import StoryplanError, Target
from storyplan_plugins.stop_words import STOP_WORDS

_LETTERS = r"[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*"
_TOKEN = re.compile(
    # An escaped placeholder, an acronym, a word with its inner marks, or else anything.
    rf"(\\+ent[0-9]+\b|(?:[a-z]\.)+[a-z]\b|{_LETTERS}(?:(?:['’&-]|(?<=\d)[.,:](?=\d)){_LETTERS})*)"
    r"|\S"
)
_CLITIC = re.compile(r"['’](?:s|d|m|ll|re|ve)$")
_LONGEST_PHRASE = 4
_CACHED_CHUNKS, _CACHED_LENGTH = 1 << 17, 30


def key_phrases(text: str, count: int, max_words: int, *, story_order: bool = False) -> list[str]:
    """The `count` best distinct phrases, in lower case, the best first unless `story_order`.

    The ranking is rake-nltk's, to the last tie, without its graph of every pair of words.
    """
    runs = [run for run in _runs(text) if len(run) <= max_words]
    lengths = defaultdict(list)
    for run in runs:
        for word in run:
            lengths[word].append(len(run))
    # A word's degree over its frequency is the mean length of its phrases.
    merits = {word: sum(each) / len(each) for word, each in lengths.items()}
    scores = {}
    for run in runs:
        score = 0.0
        for word in run:  # sum() rounds floats differently from one Python to the next.
            score += merits[word]
        scores[" ".join(run)] = score
    best = [phrase for _, phrase in sorted(zip(scores.values(), scores, strict=True))[::-1][:count]]
    return [phrase for phrase in scores if phrase in best] if story_order else best


def content_words(text: str) -> set[str]:
    return {_CLITIC.sub("", word) for run in _runs(text) for word in run}


def split_phrases(text: str) -> list[str]:
    """The distinct phrases of a line or lines, however they are spaced."""
    phrases = (" ".join(phrase.split()) for phrase in re.split(r"[;\n]", text))
    return list(dict.fromkeys(filter(None, phrases)))


def phrase_targets(text: str) -> list[Target]:
    """A typed sentence asks for its runs of content words, and leaves the grammar to the text."""
    targets: list[Target] = []
    for phrase in split_phrases(text):
        is_sentence = len(phrase.split()) > _LONGEST_PHRASE or phrase.endswith((".", "!", "?"))
        parts = map(" ".join, _runs(phrase)) if is_sentence else [phrase]
        targets += map(Target, dict.fromkeys(parts))
    return targets


def check_phrases(text: str, max_words: int) -> None:
    """Refuse prose. A few words too many are for `repair_phrases`."""
    if len(text.split()) > 2 * max_words * len(split_phrases(text)):
        raise StoryplanError(f"It must be phrases of up to {max_words} words, between semicolons.")


def repair_phrases(text: str, max_words: int) -> list[str]:
    """A model's line as phrases that RAKE could have given."""
    return list(dict.fromkeys(" ".join(run[:max_words]) for run in _runs(text)))


def join_phrases(phrases: Iterable[str]) -> str:
    return "; ".join(phrases)


def _runs(text: str) -> Iterable[list[str]]:
    """Each unbroken run of content words, in lower case."""
    chunks = text.lower().replace("\n", " . ").split()
    return map(str.split, filter(None, "".join(map(_MARKED.__getitem__, chunks)).split("\n")))


class _Marked(dict[str, str]):
    """For the text between two spaces: its content words, with a line break for all else.

    Most of these recur, and looking one up is many times quicker than tokenizing it.
    """

    def __missing__(self, chunk: str) -> str:
        words = _TOKEN.findall(chunk)
        marked = "".join(f"{word} " if _has_content(word) else "\n" for word in words)
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= _CACHED_LENGTH:
            self[chunk] = marked
        return marked


_MARKED = _Marked()


def _has_content(word: str) -> bool:
    # Clauses such as "she'd" and "doesn't" are stop words whole, and so leave no fragments.
    if word in STOP_WORDS or word.endswith(("n't", "n’t")):
        return False
    return bool(word) and _CLITIC.sub("", word) not in STOP_WORDS
