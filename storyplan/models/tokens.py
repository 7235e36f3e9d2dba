"""Segments as tokens.

    <start>### chain: keyword
    ### prompt: A door in the sea.
    ### keyword: brass key; low tide
    ### story
    Mira rowed out.<end>

The mark `###` is one token of the model's own vocabulary, and it ends the segment before it.
Text is never encoded with the mark or with a special token, so no text can pass for a header.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

from storyplan.errors import StoryplanError
from storyplan.segment import End, Layout, Segment

#: The owner of a token that nobody pays for.
FREE = -1

_FOCUS_TOKENS = 12
_SHORT_AND_COMMON = (
    "all|am|an|and|any|are|as|at|be|but|by|can|did|do|don|for|get|got|had|has|he|her|him|his|how|if"
    "|in|is|it|its|me|my|no|not|now|of|off|on|one|or|our|out|she|so|the|to|too|up|us|was|we|who|you"
)
_WORD = re.compile(rf" ?[a-z]{{4,}}| (?!(?:{_SHORT_AND_COMMON}|ent)\Z)[a-z]{{2,3}}")
_MANNERISM = re.compile(r"\.\.|--|[…—*]")
_UNWRITABLE = re.compile(r"[#\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Focus(IntEnum):
    """What a token is to the head in `focus/`."""

    NONE = 0
    #: The head helps to predict the token after this one.
    READ = 1
    #: And from here on the head sees this one.
    READ_AND_SEEN = 2


@dataclass(frozen=True)
class Encoded:
    tokens: list[int]
    #: For each token, the index of the segment that pays for it, or `FREE`.
    owners: list[int]
    #: How many tokens come before the first paragraph. They never leave the model's window.
    head: int
    #: For each token, its `Focus`.
    roles: list[int]


class Codec:
    """Encodes layouts with a transformers tokenizer."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._vocabulary: dict[str, int] = tokenizer.get_vocab()
        self._mark = self._choose_mark()
        self.next = self._vocabulary[self._mark]
        self.stop: int = tokenizer.eos_token_id
        if self.stop is None:
            raise StoryplanError("This model's tokenizer has no end-of-text token.")
        self._start = self.stop if tokenizer.bos_token_id is None else tokenizer.bos_token_id

    def encode(self, layout: Layout, *, exact: bool = False) -> Encoded:
        """With `exact`, refuse prose that the tokens would not restore."""
        tokens, head = [self._start, self.next], None
        owners, roles = [FREE, FREE], [0, 0]
        for index, segment in enumerate(layout):
            header = self.encode_text(f" {segment.level}" + ("\n" if segment.prose else ":"))
            if head is None and (segment.prose or segment.paragraph is not None):
                head = len(tokens) + len(header)
            body = self._body(segment, exact)
            tokens += header + body
            owners += [FREE] * len(header) + [FREE if segment.given else index] * len(body)
            roles += [Focus.NONE] * len(header) + self.roles(segment, body)
        return Encoded(tokens, owners, head or len(tokens), roles)

    def roles(self, segment: Segment, body: list[int]) -> list[Focus]:
        # The token that ends a segment predicts nothing of it.
        inner = len(body) - (segment.end is not End.CUT)
        roles = [self.role(segment, body, count + 1) for count in range(inner)]
        return roles + [Focus.NONE] * (len(body) - inner)

    def role(self, segment: Segment, body: list[int], count: int) -> Focus:
        """The role of the last of a segment's first `count` tokens, whatever follows them."""
        if segment.focus is None:
            return Focus.NONE
        start = max(count - _FOCUS_TOKENS, 0)
        # The extra letter keeps `\A` for the level's real start.
        text = "x" * bool(start) + self.decode(body[start:count])
        return Focus.READ_AND_SEEN if re.search(segment.focus, text) else Focus.READ

    def encode_text(self, text: str, *, before_mark: bool = False) -> list[int]:
        # White space is split otherwise at the end of a string than the model has seen it.
        tokens = self._tokenize(text + self._mark) if before_mark else []
        tokens = tokens[:-1] if tokens[-1:] == [self.next] else self._tokenize(text)
        spelled = [self._vocabulary[character] for character in self._mark]
        return [part for token in tokens for part in (spelled if token == self.next else [token])]

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def ends_word(self, pair: list[int]) -> bool:
        """Whether the second token is no part of the first one's word."""
        return not self.decode(pair)[len(self.decode(pair[:1])) :][:1].isalnum()

    @cached_property
    def writable(self) -> dict[int, str]:
        """The tokens that generated text may hold, with their text."""
        reserved = {self.next, *self._tokenizer.all_special_ids}
        tokens = sorted(set(self._vocabulary.values()) - reserved)
        texts = zip(tokens, self._tokenizer.batch_decode([[t] for t in tokens]), strict=True)
        return {token: text for token, text in texts if not _UNWRITABLE.search(text)}

    @cached_property
    def bars(self) -> list[int]:
        """Tokens with a `|`, which parts the fields of plans and has no place in a story."""
        return [token for token, text in self.writable.items() if "|" in text]

    @cached_property
    def line_breaks(self) -> list[int]:
        return [token for token, text in self.writable.items() if "\n" in text]

    @cached_property
    def entry_ends(self) -> set[int]:
        """Tokens after which a plan's next line or frame starts."""
        return {token for token, text in self.writable.items() if text.endswith(("\n", ";"))}

    @cached_property
    def plain(self) -> dict[int, str]:
        """The letters or digits of each token that has any, in lower case."""
        texts = ((token, text.strip().lower()) for token, text in self.writable.items())
        return {token: text for token, text in texts if text.isalnum()}

    @cached_property
    def spelt_alike(self) -> dict[str, list[int]]:
        """The tokens for each text of `plain`."""
        alike = defaultdict(list)
        for token, text in self.plain.items():
            alike[text].append(token)
        return alike

    @cached_property
    def full_stops(self) -> list[int]:
        return [token for token, text in self.writable.items() if text.startswith((".", "!", "\n"))]

    @cached_property
    def words(self) -> set[int]:
        """Tokens that are likely content words or their starts: no names, marks or placeholders."""
        return {token for token, text in self.writable.items() if _WORD.fullmatch(text)}

    @cached_property
    def words_and_mannerisms(self) -> set[int]:
        """With ellipses, dashes and stars. A small model that has seen a few writes little else."""
        marks = {token for token, text in self.writable.items() if _MANNERISM.search(text)}
        return self.words | marks

    def _body(self, segment: Segment, exact: bool) -> list[int]:
        text, continues = segment.text, segment.end is End.NEXT
        if not segment.prose:
            # After a space, a plan's first word is the same token as it is in the story.
            text = (f" {text}" if text else "") + ("\n" if continues else "")
        tokens = self.encode_text(text, before_mark=continues and text.endswith("\n"))
        if exact and segment.prose and (decoded := self.decode(tokens)) != text:
            pairs = enumerate(zip(text, decoded, strict=False))
            at = next((i for i, (ours, theirs) in pairs if ours != theirs), len(decoded))
            raise StoryplanError(
                f"The model's tokenizer changes the text at {text[at : at + 20]!a}, so "
                "there is no true bound. Remove that character, or use another model."
            )
        return tokens + {End.NEXT: [self.next], End.STOP: [self.stop], End.CUT: []}[segment.end]

    def _tokenize(self, text: str) -> list[int]:
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return list(self._tokenizer.encode(text, **options))

    def _choose_mark(self) -> str:
        """A token that other tokens can spell: a heading mark, or else the rarest."""
        vocabulary, added = self._vocabulary, self._tokenizer.get_added_vocab()

        def candidates() -> Iterable[str]:
            yield from ("###", "##")
            yield from sorted(vocabulary, key=vocabulary.__getitem__, reverse=True)

        for token in candidates():
            spellable = len(token) > 1 and token.isascii() and set(token) <= vocabulary.keys()
            if spellable and token in vocabulary and token not in added:
                return token
        raise StoryplanError("This model's tokenizer has no subwords, so it can't mark headers.")
