"""Text as the Treebank-style words of WritingPrompts, and back, byte for byte.

Spaces follow from the words beside them. Where a text differs, `<space>` or `<glue>` says so.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

_SPACE, _GLUE, _OPEN, _CLOSE = "<space>", "<glue>", "``", "''"
SPACING = _SPACE, _GLUE
_TEXTS = {"<newline>": "\n", _SPACE: " ", _GLUE: "", _OPEN: '"', _CLOSE: '"'}
_NAMES = {"\n": "<newline>", " ": _SPACE}
_CODE = re.compile(r"<U\+([0-9A-F]{4})>")

_CLITIC = r"(?i:n['’]t|['’](?:s|m|d|re|ve|ll))\b"
_WORD = rf"\w(?:(?!{_CLITIC})(?:\w|[-'’](?=\w)|(?<=\d)[.,:](?=\d)))*"
_PIECE = re.compile(
    rf"( ?)((?<=\w){_CLITIC}|(?:Mrs?|Ms|Dr|St)\.|{_WORD}|\.\.\.|--|.)",
    re.DOTALL,
)
_OPENING_QUOTE = re.compile(r'(?<![^\s(\[—*])"(?=\S)')
_JOINS_LEFT = re.compile(rf"[.,!?;:)\]}}”’%…—]|\.\.\.|''|{_CLITIC}")
_JOINS_RIGHT = re.compile(r"[(\[{“‘’$—]|``")


def split(text: str) -> list[str]:
    """Words that hold no white space."""
    words: list[str] = []
    for match in _PIECE.finditer(text):
        gap, word = match.groups()
        if word == '"':
            word = _OPEN if _OPENING_QUOTE.match(text, match.start(2)) else _CLOSE
        elif word.isspace():
            word = _NAMES.get(word, f"<U+{ord(word):04X}>")
        if bool(gap) != bool(words and _is_spaced(words[-1], word)):
            words.append(_SPACE if gap else _GLUE)
        words.append(word)
    return words


def join(words: Iterable[str], after: str = _GLUE) -> str:
    """The text of `words`, as it reads after the word `after`."""
    pieces = []
    for word in words:
        pieces.append(" " * _is_spaced(after, word) + _text(word))
        after = word
    return "".join(pieces)


def _text(word: str) -> str:
    code = _CODE.fullmatch(word)
    return chr(int(code[1], 16)) if code else _TEXTS.get(word, word)


@lru_cache(1 << 16)
def _is_spaced(left: str, right: str) -> bool:
    joined = _JOINS_RIGHT.fullmatch(left) or _JOINS_LEFT.fullmatch(right)
    return bool(not joined and _text(left).strip() and _text(right).strip())
