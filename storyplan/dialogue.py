"""Where characters speak, by the quotation marks."""

import re
from collections.abc import Iterator

_MARK = re.compile(r"""["“”„«»]|\n[ \t]*\n""")
# A single mark is mostly an apostrophe, so it counts only around something like a sentence.
_SINGLE = re.compile(
    r"(?<!\w)(?:‘|'(?= ?[A-Z])|(?<=[,.] )'(?=[a-z]{4}))"
    r"(?:(?!\n\n)[^‘]){1,1500}?[.,!?;…—-] ?['’](?!\w)"
)


def quotations(text: str) -> list[tuple[int, int]]:
    """The spans in quotation marks, in order. One left open ends with its paragraph."""
    spans: list[tuple[int, int]] = []
    done = 0
    for start, end in _double_quoted(text):
        spans += [*(match.span() for match in _SINGLE.finditer(text, done, start)), (start, end)]
        done = end
    return spans + [match.span() for match in _SINGLE.finditer(text, done)]


def _double_quoted(text: str) -> Iterator[tuple[int, int]]:
    start = None
    for mark in _MARK.finditer(text):
        opens = _opens(text, mark, inside=start is not None)
        if start is not None:
            yield start, mark.start() if opens or mark[0].isspace() else mark.end()
        start = mark.start() if opens else None
    if start is not None:
        yield start, len(text)


def _opens(text: str, mark: re.Match[str], inside: bool) -> bool:
    if mark[0] != '"':
        return mark[0] in "“„«"
    before = text[mark.start() - 1] if mark.start() else "\n"
    after = text[mark.end() : mark.end() + 1] or "\n"
    if before == "\n" or after == "\n":
        return after != "\n"
    return before.isspace() if before.isspace() != after.isspace() else not inside
