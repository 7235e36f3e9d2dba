"""`storyplan fairseq`. The work is the conv plugin's, and is imported late because of torch."""

from pathlib import Path
from typing import Any

import click

from storyplan.abstraction.levels import abstract
from storyplan.chain import Chain
from storyplan.cli import options
from storyplan.cli.output import check_not_input
from storyplan.corpus import SPLITS, Corpus
from storyplan.errors import log
from storyplan.registry import Plugins
from storyplan.selection import select
from storyplan.shards import Workers
from storyplan.training.options import MAX_WORDS, Training

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.group("fairseq")
def fairseq_command() -> None:
    """Import fairseq's checkpoints, or export training pairs for it."""


@fairseq_command.command("import")
@click.argument("checkpoint", type=options.INPUT_FILE)
@click.option(
    "--dictionaries", required=True, type=_FOLDER, help="The folder that fairseq-preprocess wrote."
)
@click.option("--base", type=options.INPUT_FILE, help="A Fusion model's first checkpoint.")
@options.one_chain_option("The chain that it serves. [default: direct]", default=["direct"])
@click.option("--level", metavar="NAME", help="The plan that it writes. [default: the story]")
@click.option("-o", "--output", required=True, type=_FOLDER, help="The run folder.")
@click.option("--overwrite", is_flag=True, help="Replace the run that is there.")
@options.abstraction_options
def import_command(**settings: Any) -> None:
    """Make a run of an fconv_self_att CHECKPOINT, Fusion or not."""
    from storyplan_plugins.conv.fairseq import import_checkpoint

    log.info("Done. Use it with --run %s", import_checkpoint(**settings).folder)


@fairseq_command.command("export")
@options.one_chain_option("The chain whose stages to export.", required=True)
@options.corpus_options("all")
@click.option(
    "--max-words",
    type=click.IntRange(0),
    default=MAX_WORDS,
    show_default=True,
    help=f"{Training.model_fields['max_words'].description}.",
)
@click.option("-o", "--output", required=True, type=_FOLDER, help="Gets a folder for each level.")
@options.scheduler_option
@options.abstraction_options
def export_command(
    stages: str,
    corpus: Corpus,
    split: str,
    limit: int | None,
    max_words: int,
    output: Path,
    workers: Workers,
    plugins: Plugins,
) -> None:
    """Write each stage's source and target files, for each split."""
    chain = Chain.parse(stages, plugins)
    check_not_input(output, corpus.source)
    from storyplan_plugins.conv.fairseq import export_pairs

    found = [each for each in SPLITS if split == "all" and next(iter(corpus.read(each)), None)]
    for name in found or [split]:
        records = abstract(select(corpus, name, limit, max_words), stages, plugins, workers=workers)
        count = export_pairs(records, chain, output, name)
        log.info("Wrote the %s split, of %d stories, to %s.", name, count, output)
