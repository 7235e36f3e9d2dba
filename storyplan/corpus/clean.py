"""The little cleaning that every story gets, and the choice of what more it needs."""

import re

from storyplan.corpus.detokenise import detokenise, detokenise_prompt, has_tag, is_tokenised
from storyplan.corpus.rows import Origin, Row
from storyplan.corpus.unwrap import unwrap

_LINE_END = re.compile(r"\r\n?|[\v\f\x85]")
# A terminal's colour code goes whole, or "[32m" would stay behind.
_CONTROL = re.compile(r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")
SURROGATE = re.compile(r"[\ud800-\udfff]")
_PLAIN_WORDS = re.compile(r" [A-Za-z]+ [A-Za-z]+ [A-Za-z]+ ")


def clean(text: str) -> str:
    """`text` with nothing that a tokenizer would drop or refuse, and no outer white space."""
    if text.replace("\n", "").isprintable():  # Most are, and this is the quicker test.
        return text.strip()
    return _CONTROL.sub("", _LINE_END.sub("\n", _encodable(text))).strip()


def clean_prompt(row: Row) -> str:
    if row.origin is Origin.RECORD:
        return _encodable(row.prompt)
    prompt = clean(row.prompt)
    # The prompt decides the split, so its cleaning must not depend on which story follows it.
    if row.origin is Origin.WRITINGPROMPTS or has_tag(prompt) or is_tokenised(prompt, marks=1):
        return clean(detokenise_prompt(prompt))
    return prompt


def clean_story(row: Row) -> str:
    if row.origin is Origin.RECORD:
        return _encodable(row.story)
    story = clean(row.story)
    if row.origin is Origin.WRITINGPROMPTS or has_tag(row.prompt) or is_tokenised(story):
        # An HTML entity can stand for a control character.
        return clean(detokenise(story))
    return unwrap(story)


def is_empty(row: Row) -> bool:
    """Whether cleaning leaves nothing of the story. It never removes plain words."""
    return not (_PLAIN_WORDS.search(row.story) or clean_story(row))


def _encodable(text: str) -> str:
    return SURROGATE.sub("\ufffd", text)
