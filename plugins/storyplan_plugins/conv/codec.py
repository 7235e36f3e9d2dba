"""A source and its target as one list of tokens, which is what the shared loops take."""

import re
from functools import cached_property

from storyplan.toolkit import FREE, Codec, Encoded, Focus, Layout
from storyplan_plugins.conv.pairs import source_words, target_words
from storyplan_plugins.conv.vocabulary import END, NEXT, SPECIALS, Vocabulary
from storyplan_plugins.conv.words import SPACING, join, split

#: fairseq pads its dictionaries with made-up words.
_UNWRITABLE = re.compile(r"madeupword[0-9]{4}|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class PairCodec(Codec):
    """Encodes a layout's last segment, after its source. A source word n is the token `~n`."""

    def __init__(self, source: Vocabulary, target: Vocabulary) -> None:
        self.source, self.target = source, target
        self.next, self.stop = NEXT, END
        #: Dictionaries from elsewhere have no words for spacing, and `[ WP ]` must not gain <unk>s.
        self._unread = set(SPACING).difference(source.words)

    def encode(self, layout: Layout, *, exact: bool = False) -> Encoded:
        read = (word for word in source_words(layout) if word not in self._unread)
        # fairseq starts the decoder on the end token.
        head = [*(~number for number in self.source.numbers(read)), END]
        body = self.target.numbers(target_words(layout))
        owners = [FREE] * len(head) + [len(layout) - 1] * len(body)
        roles = [Focus.NONE] * len(head) + self.roles(layout[-1], body)
        return Encoded(head + body, owners, len(head), list(roles))

    def encode_text(self, text: str, *, before_mark: bool = False) -> list[int]:
        return self.target.numbers(split(text.removeprefix(" ")))

    def decode(self, tokens: list[int]) -> str:
        """As with subwords, a word brings the space before it."""
        return join((self.target.words[token] for token in tokens if token >= 0), after="word")

    @cached_property
    def writable(self) -> dict[int, str]:
        """`<unk>` is not among them, so it is never written."""
        texts = {token: self.decode([token]) for token in range(len(SPECIALS), len(self.target))}
        return {token: text for token, text in texts.items() if not _UNWRITABLE.search(text)}
