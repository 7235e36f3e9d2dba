"""The little that the filler must know of English names and noun phrases."""

import re

from storyplan_plugins.pronouns import SUBJECT, TITLES

ARTICLES = {"a", "an", "the", "my", "our", "your", "their", "his"}
INDEFINITE = {"a", "an", "another", "some", "one"}
DETERMINERS = {*INDEFINITE, "the", "this", "that", "these", "those", "my", "our", "your", "their"}
RANKS = {*TITLES, "dr", "doctor", "captain", "general", "sergeant", "professor", "officer"}
RANKS |= {"agent", "detective", "commander", "president", "lieutenant", "admiral", "master"}
_PLURALS = {"men", "women", "people", "children", "folk", "police"}


def uncapitalised(mention: str) -> str:
    """The mention as it would stand in the middle of a sentence."""
    first = mention.partition(" ")[0].lower()
    is_common = first != "i" and (first in SUBJECT or first in DETERMINERS)
    return mention[:1].lower() + mention[1:] if is_common else mention


def capitalised(mention: str) -> str:
    return mention[:1].upper() + mention[1:]


def name_words(mention: str) -> set[str]:
    """The words that tell one name from another: "Holt" of "the Captain Holt"."""
    words = (word for word in uncapitalised(mention).split() if word[0].isupper() and word != "I")
    return {word for word in words if word.lower().rstrip(".") not in RANKS}


def first_word(mention: str) -> str:
    return mention.partition(" ")[0].lower().rstrip(".")


def title_of(name: str) -> str:
    """A title that shows a pronoun, such as "mrs" of "Mrs. Holt", or nothing."""
    return first_word(name) if " " in name and first_word(name) in TITLES else ""


def shorter_forms(mention: str) -> list[tuple[int, str]]:
    """How a later mention may shorten this one. The number says in which way, from 1 to 4."""
    first, *rest = mention.split() or [""]
    if not rest:
        return []
    if names := [word for word in (first, *rest) if word in name_words(mention)]:
        is_plain = first not in DETERMINERS and all(word[0].isupper() for word in rest)
        return [(1, names[0]), (2, names[-1])] if is_plain else []
    whole = [(3, " ".join(["the", *rest]))] if first in DETERMINERS else []
    return [*whole, (4, f"the {rest[-1]}")] if "of" not in rest else whole


def head_noun(phrase: str) -> str:
    return re.split(r" (?:of|in|with|from|at|on) ", phrase)[0].rpartition(" ")[2].lower()


def is_plural(phrase: str) -> bool:
    head = head_noun(phrase)
    return head in _PLURALS or (head.endswith("s") and not head.endswith(("ss", "us", "is")))


def has_word(text: str, words: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text))
