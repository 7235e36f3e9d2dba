"""Cells parted by a delimiter, and the header that says which delimiter it is."""

import csv
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

# csv's own limit is shorter than a novella; having one bounds what an unclosed quote swallows.
_LONGEST_FIELD = 1 << 25


class Header(NamedTuple):
    #: From 1.
    line: int
    delimiter: str
    cells: list[str]


def find_header(lines: Iterable[str], delimiters: str, known: Callable[[list[str]], int]) -> Header:
    """The first line, and its delimiter, whose cells hold the most `known` column names.

    That passes over a title or a `sep=;` line. Sniffing by frequency would be fooled by prose.
    """
    readings = (
        Header(number, delimiter, next(read_cells([line], delimiter)))
        for number, line in enumerate(lines, 1)
        if line.strip() and not line.startswith("sep=")
        for delimiter in delimiters
    )

    def merit(each: Header) -> tuple[int, int, int]:
        return known(each.cells), -each.line, len(without_padding(each.cells))

    return max(readings, key=merit, default=Header(1, delimiters[0], []))


def read_cells(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def without_padding(cells: list[str]) -> list[str]:
    filled = [index for index, cell in enumerate(cells, 1) if cell.strip()]
    return cells[: max(filled, default=0)]
