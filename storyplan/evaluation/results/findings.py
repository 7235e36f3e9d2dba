"""What a table says, in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from storyplan.evaluation.results.comparison import HUMAN, Estimate, Row

#: With fewer, all the prompts agree by chance more than one time in twenty.
FEWEST_PROMPTS = 6
#: With fewer, a percentile bootstrap gives intervals that are too narrow.
_ENOUGH_PROMPTS = 30
_VERDICTS = {1: "Higher", -1: "Lower", 0: "No clear difference"}


def is_headline(label: str) -> bool:
    return not label.startswith(" ")


def differences(rows: Sequence[Row], labels: Mapping[str, str], prompts: int) -> Iterator[str]:
    """For each row, which of its headline figures differ from the first row's."""
    for row in rows[1:] if prompts >= FEWEST_PROMPTS else ():
        sides: dict[int, list[str]] = {side: [] for side in _VERDICTS}
        for key, label in labels.items():
            difference = row.differences.get(key)
            if difference and difference.low is not None and is_headline(label):
                sides[difference.side_of()].append(label.removesuffix(", %"))
        verdicts = [
            f"{_VERDICTS[side]}: {'; '.join(each)}." for side, each in sides.items() if each
        ]
        if verdicts and row.name != HUMAN:
            yield " ".join([f"{row.name} against {rows[0].name}.", *verdicts])


def as_evidence(row: Row, prompts: int) -> Row:
    """The row as a metric may draw findings from it: too few prompts give no intervals."""
    if prompts >= FEWEST_PROMPTS:
        return row
    return replace(
        row,
        metrics=_bare(row.metrics),
        differences=_bare(row.differences),
        of_human=_bare(row.of_human),
    )


def method(stories: int, prompts: int, seeds: int, trained: bool) -> str:
    if prompts == 1:
        return "One story gives no intervals, so no difference can be told from chance."
    drawn = f"prompts and {seeds} seeds" if seeds > 1 else "prompts"
    text = f"{stories} stories. Brackets hold 95% intervals, by a paired bootstrap over {drawn}."
    if seeds == 1:
        text += " They leave out the luck of training and writing, which --seeds adds."
    elif not trained:
        text += " They leave out the luck of training, which --train-stories adds."
    if prompts < FEWEST_PROMPTS:
        return f"{text} {prompts} prompts are too few to say what differs."
    if prompts < _ENOUGH_PROMPTS:
        text += f" With {prompts} prompts they are rough."
    return f"{text} One figure in twenty differs by chance alone."


def _bare(figures: Mapping[str, Estimate]) -> dict[str, Estimate]:
    return {key: Estimate(each.value, None, None) for key, each in figures.items()}
