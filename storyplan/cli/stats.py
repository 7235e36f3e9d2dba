"""`storyplan stats`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from storyplan.cli import options
from storyplan.cli.console import progress_display
from storyplan.cli.output import check_not_input, emit_text, table, wants_json
from storyplan.corpus import Corpus
from storyplan.evaluation.statistics import Statistics, statistics
from storyplan.registry import Plugins


@click.command("stats")
@options.corpus_options("all")
@options.one_chain_option("The plans to describe.", default=["fist"], show_default=True)
@options.report_output_options
@options.plugin_options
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
    as_json = wants_json(output, format)
    with progress_display() as progress:
        found = statistics(
            corpus, stages, split=split, limit=limit, plugins=plugins, progress=progress
        )
    emit_text(json.dumps(asdict(found), indent=2) if as_json else _text(found), output)


def _text(found: Statistics) -> str:
    rows = [["Stories", f"{found.stories:,}"]]
    rows += [[f"  {name}", f"{n:,} ({n / found.stories:.0%})"] for name, n in found.splits.items()]
    rows += [[key.replace("_", " ").capitalize(), f"{v:.1f}"] for key, v in found.means.items()]
    return table(rows)
