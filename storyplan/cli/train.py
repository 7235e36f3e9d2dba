"""`storyplan train`."""

import os
from contextlib import nullcontext
from pathlib import Path

import click

from storyplan.cli import options
from storyplan.cli.console import progress_display
from storyplan.corpus import Corpus
from storyplan.errors import log
from storyplan.models.base import DEFAULT_MODEL
from storyplan.progress import silent
from storyplan.registry import Plugins
from storyplan.training.options import Training
from storyplan.training.train import train


@click.command("train")
@options.chains_option(
    "A chain to learn. With several, they take the stories in turn.", required=False
)
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The run folder."
)
@click.option(
    "--overwrite", is_flag=True, help="Replace the run that is there, once this one ends."
)
@options.corpus_options("train")
@click.option("--model", metavar="SPEC", help=f"The base model. [default: {DEFAULT_MODEL}]")
@click.option("--run", metavar="DIR", help="Go on from this run's weights instead.")
@options.fields_of(Training, "training")
@options.device_option
@options.abstraction_options
def train_command(
    chains: tuple[str, ...],
    output: Path,
    overwrite: bool,
    corpus: Corpus,
    split: str,
    limit: int | None,
    model: str | None,
    run: str | None,
    training: Training,
    device: str,
    plugins: Plugins,
) -> None:
    """Train a model on chains. Repeat an interrupted command to resume it."""
    # Of the processes that `accelerate launch` starts, one speaks for all.
    log.disabled = os.environ.get("RANK", "0") != "0"
    with nullcontext(silent) if log.disabled else progress_display() as progress:
        train(
            corpus,
            chains,
            output,
            model=model,
            run=run,
            training=training,
            split=split,
            limit=limit,
            plugins=plugins,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    log.info("Done. Use it with --run %s", output)
