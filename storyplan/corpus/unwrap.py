"""Rejoin prose that was hard-wrapped at a fixed width."""

import re
from itertools import pairwise

_NARROWEST, _WIDEST = 38, 124
_SENTENCE_END = re.compile(r"[.?!:][\"'”’)*_]{0,3}$")
_INNER_PAUSE = re.compile(r"[.?!,;]\S? +\S")
_LIST_ITEM = re.compile(r"(?:[-*•>|]|#+|\d+[.)]) ")


def unwrap(text: str) -> str:
    """`text` with a line per paragraph if it is hard-wrapped, and else unchanged."""
    blocks = [
        [line.rstrip() for line in block.split("\n")]
        for block in re.split(r"\n(?:[ \t]*\n)+", text)
    ]
    width = _wrap_width([pair for block in blocks for pair in pairwise(block)])
    if width is None:
        return text
    # With no blank lines, the breaks that are left can only be the paragraphs'.
    return "\n\n".join(_rejoin(block, width, "\n" if blocks[1:] else "\n\n") for block in blocks)


def _wrap_width(breaks: list[tuple[str, str]]) -> int | None:
    """The width at which lines were filled, judged by the line on each side of each break."""
    # A break after a sentence may as well end a paragraph, so it tells nothing.
    breaks = [pair for pair in breaks if not _SENTENCE_END.search(pair[0])]
    lengths = sorted(len(line) for line, _ in breaks if _NARROWEST <= len(line) <= _WIDEST)
    if not lengths:
        return None
    # Not the longest line, which may have been edited since.
    width = lengths[len(lengths) * 3 // 4]
    full = [(line, following) for line, following in breaks if _is_full(line, following, width)]
    # Verse starts its lines with capitals or ends them at its pauses; wrapping cuts anywhere.
    mid_clause = sum(line[-1] not in ",;" and after.lstrip()[:1].islower() for line, after in full)
    inner_pauses = sum(bool(_INNER_PAUSE.search(line)) for line, _ in full)
    is_wrapped = (
        len(full) >= 0.7 * len(breaks)
        and mid_clause >= max(0.4 * len(full), 2)
        and inner_pauses >= 0.25 * len(full)
    )
    return width if is_wrapped else None


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next word would hardly have fitted. Edits after wrapping leave some slack."""
    next_word = following.lstrip().partition(" ")[0]
    is_whole_paragraph = len(line) > 1.3 * width and _SENTENCE_END.search(line)
    return bool(line) and not is_whole_paragraph and len(line) + 1 + len(next_word) > 0.9 * width


def _rejoin(lines: list[str], width: int, kept_break: str) -> str:
    if _is_quoted_verse(lines):
        return "\n".join(lines)
    full = [_is_full(line, following, width) for line, following in pairwise(lines)]
    is_prose = 2 * sum(full) >= len(full)
    pieces = [lines[0].lstrip() if is_prose else lines[0]]
    for (line, following), is_full in zip(pairwise(lines), full, strict=True):
        words = following.lstrip()
        runs_on = is_prose and words[:1].islower() and not _SENTENCE_END.search(line)
        starts_anew = _indent(following) > _indent(line) or _LIST_ITEM.match(words)
        if runs_on or (is_full and not starts_anew):
            hyphenated = re.search(r"\S[-—]$", line) and not line.endswith(" --")
            pieces += ["" if hyphenated else " ", words]
        else:
            pieces += [kept_break, following if kept_break == "\n" else words]
    return "".join(pieces)


def _is_quoted_verse(lines: list[str]) -> bool:
    return len(lines) > 1 and all(
        _indent(line) and not line.lstrip()[:1].islower() for line in lines
    )


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
