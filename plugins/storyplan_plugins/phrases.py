"""Key phrases by RAKE (Rose et al. 2010), and the `phrase; phrase` line that holds them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

from storyplan_plugins.stop_words import STOP_WORDS

_LETTERS = r"[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*"
_TOKEN = re.compile(
    # An escaped placeholder, an acronym, a word with its inner marks, or else anything.
    rf"(\\+ent[0-9]+\b|(?:[a-z]\.)+[a-z]\b|{_LETTERS}(?:(?:['’&-]|(?<=\d)[.,:](?=\d)){_LETTERS})*)"
    r"|\S|\n"
)
_CLITIC = re.compile(r"['’](?:s|d|m|ll|re|ve)$")
_BREAK = "."


def key_phrases(text: str, count: int, max_words: int, *, story_order: bool = False) -> list[str]:
    """The `count` best distinct phrases, in lower case, the best first unless `story_order`."""
    from rake_nltk import Rake

    # With its own stop words and tokenizers, Rake needs no NLTK download.
    rake = Rake(
        stopwords={_BREAK},
        max_length=max_words,
        sentence_tokenizer=str.splitlines,
        word_tokenizer=str.split,
    )
    joined = f"{_BREAK} {' '.join(_words(text))} {_BREAK}"
    rake.extract_keywords_from_text(joined)
    best: list[str] = list(dict.fromkeys(rake.get_ranked_phrases()))[:count]
    if story_order:
        best.sort(key=lambda phrase: joined.index(f"{_BREAK} {phrase} {_BREAK}"))
    return best


def content_words(text: str) -> set[str]:
    return {_CLITIC.sub("", word) for word in _words(text)} - {_BREAK}


def split_phrases(text: str) -> list[str]:
    """The distinct phrases of a line or lines, however they are spaced."""
    phrases = (" ".join(phrase.split()) for phrase in re.split(r"[;\n]", text))
    return list(dict.fromkeys(filter(None, phrases)))


def repair_phrases(text: str, max_words: int) -> list[str]:
    """A model's line as phrases that RAKE could have given."""
    runs = (list(run) for is_break, run in groupby(_words(text), _BREAK.__eq__) if not is_break)
    return list(dict.fromkeys(" ".join(run[:max_words]) for run in runs))


def join_phrases(phrases: Iterable[str]) -> str:
    return "; ".join(phrases)


def _words(text: str) -> list[str]:
    """The content words in lower case, with a break for everything else."""
    return [word if _has_content(word) else _BREAK for word in _TOKEN.findall(text.lower())]


@lru_cache(maxsize=1 << 16)
def _has_content(word: str) -> bool:
    # Clauses such as "she'd" and "doesn't" are stop words whole, and so leave no fragments.
    if word in STOP_WORDS or word.endswith(("n't", "n’t")):
        return False
    return bool(word) and _CLITIC.sub("", word) not in STOP_WORDS
