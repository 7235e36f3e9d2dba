"""`storyplan compare`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click
from pydantic import BaseModel, create_model

from storyplan.cli import options
from storyplan.cli.console import progress_display
from storyplan.cli.output import check_not_input
from storyplan.errors import StoryplanError
from storyplan.evaluation.compare import DEFAULT_METRICS, DEFAULT_STORY_METRICS, WORDS, compare
from storyplan.evaluation.judging.votes import count_votes
from storyplan.evaluation.output import FORMATS, render
from storyplan.evaluation.trials.plan_sources import PLAN_SOURCES
from storyplan.generation.words import Words
from storyplan.models.base import Sampling
from storyplan.storage import is_stream, replacing
from storyplan.training.options import MAX_WORDS, Training

_FILE = click.Path(dir_okay=False, path_type=Path)
_SUFFIXES = {".txt": "text", ".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex"}
#: With none of these, votes are counted by themselves.
_WHAT_IS_COMPARED = ("corpus", "chains", "run", "model", "stories", "plans", "train_stories")
_TRAINING: dict[str, Any] = {
    key: (field.annotation, field)
    for key, field in Training.model_fields.items()
    if key
    in ("method", "rank", "epochs", "batch_size", "learning_rate", "precision", "learn_prompts")
}


@click.command("compare")
@options.chains_option("A chain to measure; repeat it. [default: the runs']", required=False)
@click.option(
    "--metrics",
    metavar="A,B",
    help=f"`storyplan plugins` lists them. [default: {','.join(DEFAULT_METRICS)}; with --stories, "
    f"--plans or a page, also {','.join(DEFAULT_STORY_METRICS)}]",
)
@options.corpus_options("test", required=False)
@click.option(
    "--max-words",
    type=click.IntRange(0),
    default=MAX_WORDS,
    show_default=True,
    help=f"{Training.model_fields['max_words'].description}.",
)
@click.option(
    "--run", multiple=True, metavar="DIR", help="A run; repeat it. [default: the starter]"
)
@options.model_option("A model as it comes, or the base to train from.")
@click.option(
    "--train-stories",
    type=click.IntRange(1),
    metavar="N",
    help="Train each chain afresh on the same N stories.",
)
@options.fields_of(create_model("Training", **_TRAINING), "training")
@click.option("--seed", type=click.IntRange(0), default=0, help="The first seed.")
@click.option(
    "--seeds", type=click.IntRange(1), default=1, metavar="N", help="Train and write N times."
)
@click.option(
    "--plans",
    type=click.Choice(PLAN_SOURCES),
    multiple=True,
    help="The plans to write from; repeat it. [default: generated]",
)
@click.option(
    "--stories", multiple=True, metavar="FILE", help="Another system's stories for these prompts."
)
@click.option(
    "--words",
    default=f"{WORDS.least}:{WORDS.most}",
    metavar="MIN:MAX",
    show_default=True,
    help="The length of written stories.",
)
@options.fields_of(Sampling, "sampling")
@click.option("-o", "--output", type=_FILE, help="Write the table to a file.")
@click.option("--format", type=click.Choice(list(FORMATS)), help="[default: by -o, else text]")
@click.option("--report", type=_FILE, help="Write an HTML page with plots and the stories.")
@click.option("--pairwise", type=_FILE, help="Write an HTML page on which people judge blind.")
@click.option("--votes", type=options.INPUT_FILE, multiple=True, help="A judge's votes; repeat it.")
@click.option("--fresh", is_flag=True, help="Reuse no finished work.")
@options.device_option
@options.scheduler_option
@options.abstraction_options
def compare_command(
    metrics: str | None,
    words: str,
    training: BaseModel,
    output: Path | None,
    format: str | None,
    report: Path | None,
    pairwise: Path | None,
    votes: tuple[Path, ...],
    **settings: Any,
) -> None:
    """Measure chains on the same stories, with 95% intervals.

    With no CORPUS, a small model-written sample is used. Finished work is kept, so repeat the
    command to resume it, or to add a chain.
    """
    format = format or _format_of(output)
    pages = {name: path for name, path in (("report", report), ("pairwise", pairwise)) if path}
    corpus = settings["corpus"]
    if votes and corpus and Path(corpus.source).match("votes*.json"):
        raise StoryplanError(
            f"{corpus.source} is no CORPUS. Put --votes before each file of votes."
        )
    inputs = [corpus and corpus.source, *settings["stories"], *votes, *settings["plugins"].files]
    _check_outputs({"-o": output} | {f"--{name}": path for name, path in pages.items()}, inputs)
    # Bad votes are found before the work.
    comparison = count_votes(votes) if votes else None
    if comparison is None or pairwise or any(settings[key] for key in _WHAT_IS_COMPARED):
        with progress_display() as progress:
            comparison = compare(
                metrics=None if metrics is None else metrics.replace(",", " ").split(),
                words=Words.parse(words),
                training=Training(**training.model_dump(exclude_unset=True)),
                write=bool(pages or votes),
                progress=progress,
                **settings,
            )
        comparison = count_votes(votes, comparison) if votes else comparison
    for name, path in ({format: output} | pages).items():
        if path is None:
            click.echo(render(comparison, name), nl=False)
        else:
            with replacing(path) as partial:
                partial.write_bytes(render(comparison, name).encode())


def _format_of(output: Path | None) -> str:
    suffix = output.suffix.lower() if output else ""
    if suffix and suffix not in _SUFFIXES:
        raise StoryplanError(
            f"-o takes {', '.join(_SUFFIXES)}, or any name with --format. HTML goes with --report."
        )
    return _SUFFIXES.get(suffix, "text")


def _check_outputs(outputs: Mapping[str, Path | None], inputs: Sequence[Any]) -> None:
    """A bad path is found before the work, not after it."""
    taken: dict[Path, str] = {}
    for option, path in outputs.items():
        if path is None or is_stream(path):
            continue
        check_not_input(path, *inputs, option=option)
        try:
            TemporaryFile(
                dir=next(each for each in path.resolve().parents if each.exists())
            ).close()
        except OSError as error:
            raise StoryplanError(
                f"Can't write {path}: {error.strerror}. Check the path."
            ) from error
        if taken.setdefault(path.resolve(), option) != option:
            raise StoryplanError(f"{taken[path.resolve()]} and {option} name one file. Rename one.")
