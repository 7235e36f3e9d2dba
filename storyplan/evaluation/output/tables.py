"""A comparison as tables of text, which each format lays out in its own way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from storyplan.evaluation.results.comparison import Comparison, Estimate, Group, Row
from storyplan.evaluation.results.findings import is_headline


@dataclass(frozen=True)
class Line:
    #: Indented if it is a detail of the line above.
    label: str
    #: Empty for a heading.
    cells: Sequence[str] = ()

    @property
    def depth(self) -> int:
        return (len(self.label) - len(self.label.lstrip())) // 2


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    lines: Sequence[Line]
    #: What it says, and what it can't.
    remarks: Sequence[str] = ()


def tables(comparison: Comparison) -> Iterator[Table]:
    for group in comparison.groups:
        if group.labels:
            yield group_table(group, comparison.rows)
    if training := training_table(comparison.rows):
        yield training


def group_table(group: Group, all_rows: Sequence[Row]) -> Table:
    rows = [row for row in all_rows if row.metrics.keys() & group.labels.keys()]
    lines = _lines(group.labels, [row.metrics for row in rows], "")
    headlines = {key: label for key, label in group.labels.items() if is_headline(label)}
    if differences := _lines(headlines, [row.differences for row in rows], "+"):
        lines += [Line(f"Difference from {all_rows[0].name}"), *differences]
    if shares := _lines(headlines, [row.of_human for row in rows], ""):
        lines += [Line("As a percentage of human"), *shares]
    remarks = [*group.findings, *filter(None, [group.note])]
    return Table(group.name, [row.name for row in rows], lines, remarks)


def training_table(all_rows: Sequence[Row]) -> Table | None:
    """Only where the rows come from several runs: one run's training is the same for all."""
    rows = [row for row in all_rows if row.training]
    if len({run for row in rows for run in row.runs}) < 2:
        return None
    lines = [
        Line(
            key.title(), [f"{row.training[key]:,}" if key in row.training else "-" for row in rows]
        )
        for key in dict.fromkeys(key for row in rows for key in row.training)
    ]
    return Table("training", [row.name for row in rows], lines)


def _lines(
    labels: Mapping[str, str], columns: Sequence[Mapping[str, Estimate]], sign: str
) -> list[Line]:
    lines = []
    for key, label in labels.items():
        if values := [each[key].value for each in columns if key in each]:
            digits = 1 if key.endswith("_pct") or max(map(abs, values)) >= 10 else 3
            lines.append(Line(label, [_cell(each.get(key), sign, digits) for each in columns]))
    return lines


def _cell(estimate: Estimate | None, sign: str, digits: int) -> str:
    if estimate is None:
        return "-"
    value = f"{estimate.value:{sign}z.{digits}f}"
    if estimate.low is None:
        return value
    return f"{value} [{estimate.low:z.{digits}f}, {estimate.high:z.{digits}f}]"
