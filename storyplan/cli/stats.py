"""`storyplan stats`."""

from pathlib import Path

import click

from storyplan.cli import options
from storyplan.cli.output import check_not_input, emit_report, table
from storyplan.corpus import Corpus
from storyplan.evaluation.statistics import Statistics, statistics
from storyplan.progress import Progress
from storyplan.registry import Plugins


@click.command("stats")
@options.corpus_options("all")
@options.one_chain_option("The plans to describe.", default=["fist"], show_default=True)
@options.report_output_options
@options.abstraction_options
def stats_command(
    corpus: Corpus,
    split: str,
    limit: int | None,
    stages: str,
    output: Path | None,
    format: str | None,
    plugins: Plugins,
) -> None:
    """Describe a corpus, as Table 2 of Fang et al. does."""
    check_not_input(output, corpus.source)

    def compute(progress: Progress) -> Statistics:
        return statistics(
            corpus, stages, split=split, limit=limit, plugins=plugins, progress=progress
        )

    emit_report(compute, _text, output, format)


def _text(found: Statistics) -> str:
    rows = [["Stories", f"{found.stories:,}"]]
    rows += [[f"  {name}", f"{n:,} ({n / found.stories:.0%})"] for name, n in found.splits.items()]
    rows += [[key.replace("_", " ").capitalize(), f"{v:.1f}"] for key, v in found.means.items()]
    return table(rows)
