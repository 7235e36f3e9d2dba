"""Rejoin prose that was hard-wrapped at a fixed width."""

import re
from itertools import pairwise

_WIDTHS = range(45, 125)
_SENTENCE_END = re.compile(r"[.?!:][\"'”’)*_]*$")
_LIST_ITEM = re.compile(r"(?:[-*•>|]|#+|\d+[.)]) ")


def unwrap(text: str) -> str:
    """`text` with a line per paragraph if it is hard-wrapped, and else unchanged."""
    blocks = [block.split("\n") for block in re.split(r"\n(?:[ \t]*\n)+", text)]
    blocks = [[line.rstrip() for line in block] for block in blocks]
    width = _wrap_width([pair for block in blocks for pair in pairwise(block)])
    if width is None:
        return text
    # With no blank lines, the breaks that are left can only be the paragraphs'.
    return "\n\n".join(_rejoin(block, width, "\n" if blocks[1:] else "\n\n") for block in blocks)


def _wrap_width(breaks: list[tuple[str, str]]) -> int | None:
    """The width at which lines were filled, judged by the line on each side of each break."""
    if not breaks:
        return None
    lengths = sorted(len(line) for line, _ in breaks)
    width = lengths[len(lengths) * 9 // 10]
    full = [(line, following) for line, following in breaks if _is_full(line, following, width)]
    # Verse starts its lines with capitals or ends them at pauses; wrapping cuts anywhere.
    mid_clause = sum(line[-1].isalnum() and after.lstrip()[:1].islower() for line, after in full)
    wrapped = len(full) >= 0.7 * len(breaks) and mid_clause >= max(0.4 * len(full), 2)
    return width if wrapped and width in _WIDTHS else None


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next word would hardly have fitted. Edits after wrapping leave some slack."""
    next_word = following.lstrip().partition(" ")[0]
    return bool(line) and len(line) + 1 + len(next_word) > 0.9 * width


def _rejoin(lines: list[str], width: int, kept_break: str) -> str:
    full = [_is_full(line, following, width) for line, following in pairwise(lines)]
    is_prose = 2 * sum(full) >= len(full)
    pieces = [lines[0].lstrip() if is_prose else lines[0]]
    for (line, following), is_full in zip(pairwise(lines), full, strict=True):
        words = following.lstrip()
        runs_on = words[:1].islower() and not _SENTENCE_END.search(line[-8:])
        starts_anew = _indent(following) > _indent(line) or _LIST_ITEM.match(words)
        if (is_prose and runs_on) or (is_full and not starts_anew):
            hyphenated = re.search(r"\S[-—]$", line[-2:]) and not line.endswith(" --")
            pieces += ["" if hyphenated else " ", words]
        else:
            pieces += [kept_break, following if kept_break == "\n" else words]
    return "".join(pieces)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
