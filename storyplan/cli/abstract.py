"""`storyplan abstract`."""

from pathlib import Path

import click

from storyplan.abstraction.levels import abstract
from storyplan.cli import options
from storyplan.cli.output import check_not_input, emit_records
from storyplan.corpus import Corpus
from storyplan.registry import Plugins
from storyplan.selection import select


@click.command("abstract")
@options.one_chain_option("The chain whose levels to extract.", required=True)
@options.corpus_options("all")
@options.record_output_options
@options.abstraction_options
def abstract_command(
    stages: str,
    corpus: Corpus,
    split: str,
    limit: int | None,
    output: Path | None,
    format: str | None,
    plugins: Plugins,
) -> None:
    """Extract the plans of human stories."""
    check_not_input(output, corpus.source)
    emit_records(abstract(select(corpus, split, limit), stages, plugins), output, format, limit)
