"""Whole stories in paragraphs, without the notes, links and markup of a forum."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from storyplan import Record
from storyplan.sentences import count_words, ends_on_sentence

FEWEST_WORDS, MOST_WORDS = 100, 1500
#: What is this short, and comes after the last rule, is the author's.
_NOTE_WORDS = 80

_NOT_STORY = re.compile(
    r"\b(edit ?\d?|edited|prompts?|feedback|critiques?|criticism|(sub)?reddit|upvotes?|op|wp|typos?"
    r"|grammar|formatting|spelling|p\.s|for reading|enjoy(ed)? (it|this|writing)|my (other|stories)"
    r"|first (post|attempt|story|submission|time (posting|writing))|hope you (all )?(like|enjoy)\w*"
    r"|first language|on mobile|my writing|(this|your|the) story|lol|disclaimer"
    r"|i wrote (this|so far)|me to continue)\b"
    r"|https?:|www\.|\b[ru]/ ?\w|[:;]-?[)D]|[#^~|]|^\(.*\)$",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"\b(to be continued|part (\d|i+|one|two)|continued? (below|later))\b", re.I
)
_RULE = re.compile(r"[\W_]+")


def clean_stories(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        story = _without_notes(record.story or "")
        if _is_whole(story) and not _UNFINISHED.search(record.story or ""):
            yield record.replace(story=story)


def _without_notes(story: str) -> str:
    paragraphs = story.split("\n\n")
    rules = [at for at, each in enumerate(paragraphs) if _RULE.fullmatch(each) and "." not in each]
    while rules and count_words(" ".join(paragraphs[rules[-1] :])) <= _NOTE_WORDS:
        del paragraphs[rules.pop() :]
    paragraphs = [each for each in paragraphs if not _RULE.fullmatch(each)]
    for _ in ("end", "start"):
        paragraphs = list(dropwhile(_NOT_STORY.search, reversed(paragraphs)))
    return "\n\n".join(paragraphs)


def _is_whole(story: str) -> bool:
    return (
        FEWEST_WORDS <= count_words(story) <= MOST_WORDS
        and story.count("\n\n") >= 2
        and ends_on_sentence(story)
        and not story.startswith("(")
        and not story.endswith(")")
        and not any(_NOT_STORY.search(line) or _RULE.fullmatch(line) for line in story.split("\n"))
    )
