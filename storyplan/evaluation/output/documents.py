"""The formats of plain text. Whatever a user named stays text in each."""

import csv
import io
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from itertools import zip_longest

from storyplan.evaluation.output.tables import Line, Table, tables
from storyplan.evaluation.results.comparison import Comparison
from storyplan.markdown import escaped

_WIDTH = 96
_CSV_COLUMNS = (
    "name stages group metric value low high difference difference_low difference_high "
    "signature warnings"
)
_LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        # After a row's \\, a bracket or a star would be read as its argument.
        **{mark: f"{{{mark}}}" for mark in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def as_text(comparison: Comparison) -> str:
    def paragraphs(texts: Iterable[str]) -> str:
        return "\n".join(textwrap.fill(text, _WIDTH, subsequent_indent="  ") for text in texts)

    blocks = [
        block
        for table in tables(comparison)
        for block in (_aligned(table), paragraphs(table.remarks))
    ]
    blocks += [paragraphs(_closing(comparison)), f"Signature: {comparison.signature}"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_csv(comparison: Comparison) -> str:
    """A line for each figure of each row."""
    groups = {key: group.name for group in comparison.groups for key in group.labels}
    lines: list[Sequence[object]] = [_CSV_COLUMNS.split()]
    context = comparison.signature, " ".join(comparison.warnings)
    for row in comparison.rows:
        for key, estimate in row.metrics.items():
            difference = astuple(row.differences[key]) if key in row.differences else [None] * 3
            figures = *astuple(estimate), *difference
            lines.append([row.name, row.stages, groups.get(key), key, *figures, *context])
        for key, count in row.training.items():
            lines.append([row.name, row.stages, "training", key, count, *[None] * 5, *context])
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(_no_formula, line) for line in lines)
    return file.getvalue()


def as_markdown(comparison: Comparison) -> str:
    def bullets(texts: Iterable[str]) -> str:
        return "\n".join(f"- {escaped(text)}" for text in texts)

    def cells(line: Line) -> list[str]:
        label = "&emsp;" * line.depth + escaped(line.label)
        return [label if line.cells else f"**{label}**", *line.cells]

    blocks = []
    for table in tables(comparison):
        head = [escaped(each) for each in (table.title, *table.columns)]
        rows = [head, ["---", *["---:"] * len(table.columns)], *map(cells, table.lines)]
        padded = ([*row, *[""] * (len(head) - len(row))] for row in rows)
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in padded))
        blocks.append(bullets(table.remarks))
    blocks += [bullets(_closing(comparison)), f"Signature: {escaped(comparison.signature)}"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_latex(comparison: Comparison) -> str:
    """A booktabs `tabular` for each table, and the words as comments."""

    def comments(texts: Iterable[str]) -> str:
        return "".join(f"% {' '.join(text.split())}\n" for text in texts)

    head = [*_closing(comparison), f"Signature: {comparison.signature}", "Needs booktabs."]
    blocks = (comments(table.remarks) + _tabular(table) + "\n" for table in tables(comparison))
    return "\n".join([comments(head), *blocks])


def _closing(comparison: Comparison) -> list[str]:
    return [*(f"Warning: {text}" for text in comparison.warnings), *comparison.remarks]


def _aligned(table: Table) -> str:
    """Columns that never wrap, so that no figure is cut."""
    rows = [[table.title, *table.columns], *([line.label, *line.cells] for line in table.lines)]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    texts = ("   ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows)
    return "\n".join("\n" * (len(row) == 1) + text for row, text in zip(rows, texts, strict=True))


def _no_formula(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell


def _tabular(table: Table) -> str:
    def plain(text: str) -> str:
        return " ".join(text.split()).translate(_LATEX)

    def number(cell: str) -> str:
        value, _, interval = cell.replace(",", "{,}").partition(" ")
        small = r" {\scriptsize $" + interval.replace("{,} ", r",\,") + "$}"
        return "--" if cell == "-" else f"${value}${small if interval else ''}"

    def row(line: Line) -> str:
        label = r"\quad " * line.depth + plain(line.label)
        if not line.cells:
            return rf"\midrule \multicolumn{{{len(table.columns) + 1}}}{{l}}{{\emph{{{label}}}}} \\"
        return " & ".join([label, *map(number, line.cells)]) + r" \\"

    return "\n".join(
        [
            rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
            r"\toprule",
            " & ".join(map(plain, [table.title, *table.columns])) + r" \\",
            r"\midrule",
            *map(row, table.lines),
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )
