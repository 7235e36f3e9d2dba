"""CSV and TSV, as spreadsheets save them and as people type them."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from storyplan.corpus.columns import ColumnError, Columns
from storyplan.corpus.rows import BadRow, Rows
from storyplan.csvfile import find_header, read_cells, without_padding
from storyplan.errors import StoryplanError
from storyplan.textfile import open_text

_HEAD_LINES = 200
_HEADER_WITHIN_LINES = 30
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')

_Lines = Iterator[tuple[int, str]]
#: Each row's first line number and its cells, which are None where its quoting is broken.
_Cells = Iterator[tuple[int, list[str] | None]]


def read_spreadsheet(path: Path, columns: Columns) -> Rows:
    with open_text(path) as file:
        head = list(islice(file, _HEAD_LINES))
        if not "".join(head).strip():
            return
        delimiters = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
        header_line, delimiter, padded = find_header(
            head[:_HEADER_WITHIN_LINES], delimiters, lambda cells: len(columns.roles(cells))
        )
        header = without_padding(padded)
        try:
            columns.find(header)
        except ColumnError as error:
            raise StoryplanError(f"{path}, line {header_line} (the header): {error}") from error
        lines = enumerate(chain(head[header_line:], file), header_line + 1)
        is_bare = delimiter == "\t" and _quotes_no_cells(head[header_line - 1 :])
        for number, cells in _bare_rows(lines) if is_bare else _quoted_rows(lines, delimiter):
            place = f"{path}, line {number}"
            if cells is None:
                fix = "Close it, and double each quote inside a cell."
                yield BadRow(place, f"a quote is unclosed or misplaced. {fix}")
            elif without_padding(cells) in ([], header):
                continue
            elif len(cells) < len(header) or len(without_padding(cells)) > len(header):
                fix = f"Fill every column, and quote cells that hold {delimiter!r} or a line break."
                yield BadRow(place, f"{len(cells)} cells under {len(header)} columns. {fix}")
            else:
                yield columns.row(place, dict(zip(header, cells, strict=False)))


def _quotes_no_cells(lines: list[str]) -> bool:
    """Whether a TSV file's quotes are its stories' dialogue: many tools write cells bare."""
    rows = [line.removesuffix("\n").split("\t") for line in lines if line.strip()]
    with_quotes = [cell.strip() for row in rows for cell in row if '"' in cell]
    has_dialogue = any(
        cell.count('"') % 2 == 0 and not _QUOTED_CELL.fullmatch(cell) for cell in with_quotes
    )
    # The lines of a quoted cell with line breaks would hold doubled quotes, or too few tabs.
    has_escapes = any('""' in cell for cell in with_quotes)
    return has_dialogue and not has_escapes and len(set(map(len, rows))) == 1


def _bare_rows(lines: _Lines) -> _Cells:
    return ((number, line.removesuffix("\n").split("\t")) for number, line in lines)


def _quoted_rows(lines: _Lines, delimiter: str) -> _Cells:
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    while True:
        taken.clear()
        try:
            cells = next(read_cells(feed(), delimiter, strict=True), None)
        except csv.Error:
            # A runaway quote has taken good rows with it.
            again.extendleft(reversed(taken[1:]))
            yield taken[0][0], None
        else:
            if cells is None:
                return
            yield taken[0][0], cells
