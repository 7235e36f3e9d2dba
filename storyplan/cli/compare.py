"""`storyplan compare`."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import click

from storyplan.cli import options
from storyplan.cli.output import check_not_input, emit_report, table
from storyplan.corpus import Corpus
from storyplan.evaluation.compare import compare
from storyplan.evaluation.comparison import HUMAN, Comparison, Estimate
from storyplan.progress import Progress
from storyplan.registry import Plugins
from storyplan.training.options import MAX_WORDS, Training


@click.command("compare")
@options.chains_option("A chain to measure; repeat it. [default: the run's]", required=False)
@click.option("--metrics", default="nll", show_default=True, metavar="A,B")
@options.corpus_options("test")
@click.option(
    "--max-words",
    type=click.IntRange(0),
    default=MAX_WORDS,
    show_default=True,
    help=f"{Training.model_fields['max_words'].description}.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the intervals.")
@options.model_options
@options.report_output_options
@options.abstraction_options
def compare_command(
    chains: tuple[str, ...],
    metrics: str,
    corpus: Corpus,
    split: str,
    limit: int | None,
    max_words: int,
    seed: int,
    run: str | None,
    model: str | None,
    device: str,
    output: Path | None,
    format: str | None,
    plugins: Plugins,
) -> None:
    """Measure chains on the same human stories, with 95% intervals."""
    check_not_input(output, corpus.source)

    def compute(progress: Progress) -> Comparison:
        return compare(
            corpus,
            chains,
            run=run,
            model=model,
            metrics=metrics.replace(",", " ").split(),
            split=split,
            limit=limit,
            max_words=max_words,
            seed=seed,
            plugins=plugins,
            device=device,
            progress=progress,
        )

    emit_report(compute, _text, output, format)


def _text(comparison: Comparison) -> str:
    rows = [row for row in comparison.rows if row.stages != HUMAN]
    keys = list(dict.fromkeys([*comparison.labels, *(key for row in rows for key in row.metrics)]))

    def lines(columns: Sequence[dict[str, Estimate]], sign: str) -> list[list[str]]:
        return [
            [comparison.labels.get(key, key), *(_cell(each.get(key), sign) for each in columns)]
            for key in keys
            if any(key in each for each in columns)
        ]

    cells = [["", *(row.stages for row in rows)], *lines([row.metrics for row in rows], "")]
    if differences := lines([row.differences for row in rows], "+"):
        blank = [""] * len(rows)
        cells += [["", *blank], [f"Difference from {rows[0].stages}", *blank], *differences]
    method = f"{comparison.stories} stories. Brackets hold 95% intervals, by a paired bootstrap."
    notes = [textwrap.fill(note, 96) for note in (method, *comparison.notes)]
    return "\n\n".join([table(cells), "\n".join(notes), f"Signature: {comparison.signature}"])


def _cell(estimate: Estimate | None, sign: str) -> str:
    if estimate is None:
        return "-"
    interval = "" if estimate.low is None else f" [{estimate.low:.3f}, {estimate.high:.3f}]"
    return f"{estimate.value:{sign}.3f}{interval}"
