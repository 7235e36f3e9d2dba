"""Step through a JSON document without holding all of it, which the `json` module can't."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from storyplan.errors import StoryplanError

_CHUNK = 1 << 16
# A number, keyword or escape that the buffer's end cuts in two starts within this many characters.
_MARGIN = 64
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False)


class JsonStream:
    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._buffer, self._at, self._line = "", 0, 1

    @property
    def place(self) -> str:
        """The file and line of what comes next."""
        self.peek()
        return f"{self._name}, line {self._line}"

    def peek(self) -> str:
        """The next character that isn't white space, or "" at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def value(self) -> object:
        """The next value, whole."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut_short = self._is_near_end(error.pos) or error.msg.startswith("Unterminated")
                if not (cut_short and self._read_more()):
                    self._advance(error.pos)
                    raise self._invalid(error.msg.removesuffix(" starting at")) from error
            else:
                if not (self._is_near_end(end) and self._read_more()):
                    self._advance(end)
                    return value

    def items(self) -> Iterator[tuple[str, object]]:
        """The place and the value of each item of the list that comes next."""
        for _ in self._members("[", "]"):
            yield self.place, self.value()

    def keys(self) -> Iterator[str]:
        """Each key of the object that comes next. The caller reads its value before the next."""
        for _ in self._members("{", "}"):
            key = str(self.value())
            self._expect(":")
            yield key

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(f"Expecting {mark!r}" if self.peek() else "The file ends too soon")
        self._advance(self._at + 1)

    def _advance(self, end: int) -> None:
        self._line += self._buffer.count("\n", self._at, end)
        self._at = end

    def _is_near_end(self, index: int) -> bool:
        return index + _MARGIN > len(self._buffer)

    def _read_more(self) -> bool:
        # Doubling keeps the repeated decoding of a long value linear.
        more = self._file.read(max(_CHUNK, len(self._buffer) - self._at))
        if more:
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _invalid(self, fault: str) -> StoryplanError:
        return StoryplanError(f"{self.place}: invalid JSON ({fault}). Mend the file there.")
