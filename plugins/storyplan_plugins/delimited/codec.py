"""Segments as Fang et al. (2021) lay them out.

<|startoftext|>A door.<|startofcond|>brass key<|sepofcond|>low tide<|endofcond|><|endoftext|>
Mira rowed out.<|startofcond|>drowned chapel<|endofcond|>The chapel had drowned.<|endoftext|>
"""

from functools import cached_property
from typing import Any

from storyplan import End, Segment
from storyplan.toolkit import FREE, PROMPT, Codec, Encoded, Focus, Layout, bare

DELIMITERS = ["<|startoftext|>", "<|startofcond|>", "<|sepofcond|>", "<|endofcond|>"]
_BETWEEN_PHRASES = "; "


class DelimitedCodec(Codec):
    def __init__(self, tokenizer: Any) -> None:
        super().__init__(tokenizer)
        self._delimiters: list[int] = tokenizer.convert_tokens_to_ids(DELIMITERS)
        # The start of an event is also what ends a paragraph, if the story goes on.
        self._start, self.next, self.separator, self.event_end = self._delimiters

    def encode(self, layout: Layout, *, exact: bool = False) -> Encoded:
        tokens, owners, head = [self._start], [FREE], None
        roles: list[int] = [Focus.NONE]
        shown, has_prose = bare(layout), False
        for index, segment in enumerate(layout):
            if segment not in shown:
                continue
            if head is None and (segment.prose or segment.paragraph is not None):
                head = len(tokens)
            if segment.prose:
                header = [] if has_prose else [self.stop]
                body, has_prose = self._body(segment, exact), True
            elif segment.level == PROMPT:
                header, body = [], self.encode_text(segment.text)
            else:
                header, body = [self.next] * (tokens[-1] != self.next), self._event(segment)
            tokens += header + body
            owners += [FREE] * len(header) + [FREE if segment.given else index] * len(body)
            roles += [Focus.NONE] * len(header) + self.roles(segment, body)
        return Encoded(tokens, owners, head or len(tokens), roles)

    def encode_text(self, text: str, *, before_mark: bool = False) -> list[int]:
        return self._tokenize(text)

    def decode(self, tokens: list[int]) -> str:
        if self.separator not in tokens:
            return super().decode(tokens)
        at = tokens.index(self.separator)
        return super().decode(tokens[:at]) + _BETWEEN_PHRASES + self.decode(tokens[at + 1 :])

    def is_in_event(self, tokens: list[int]) -> bool:
        marks = (token for token in reversed(tokens) if token in (self.next, self.event_end))
        return bool(next(marks, None) == self.next)

    @cached_property
    def writable(self) -> dict[int, str]:
        plain = {k: text for k, text in super().writable.items() if k not in self._delimiters}
        return plain | {self.separator: _BETWEEN_PHRASES}

    def _event(self, segment: Segment) -> list[int]:
        first, *others = map(self.encode_text, segment.text.split(_BETWEEN_PHRASES))
        rest = [token for phrase in others for token in (self.separator, *phrase)]
        return first + rest + [self.event_end] * (segment.end is not End.CUT)
