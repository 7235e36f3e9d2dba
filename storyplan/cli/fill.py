"""`storyplan fill`."""

import os
import sys
from pathlib import Path

import click

from storyplan.cli import options
from storyplan.cli.output import check_not_input, emit_records
from storyplan.corpus.clean import SURROGATE
from storyplan.errors import StoryplanError, log
from storyplan.generation.filling import DEFAULT_LEVEL, fill
from storyplan.placeholders import find_placeholders, mend
from storyplan.recordfile import format_of
from storyplan.registry import Plugins
from storyplan.storage import replacing
from storyplan.textfile import read_lines


@click.command("fill")
@click.argument("source", metavar="TEXT|FILE|-")
@options.one_chain_option(f"The entity level that the text is in. [default: {DEFAULT_LEVEL}]")
@click.option("--prompt", default="", help="The story's prompt, whose names are used.")
@options.cast_option
@options.seed_option
@options.record_output_options
@options.plugin_options
def fill_command(
    source: str,
    stages: str | None,
    prompt: str,
    cast: str,
    seed: int | None,
    output: Path | None,
    format: str | None,
    plugins: Plugins,
) -> None:
    """Write names and pronouns for the placeholders ent0, ent1… in a text of yours."""
    format = format or format_of(output)
    text = _text(source, output)
    record = fill(
        text, stages or DEFAULT_LEVEL, prompt=prompt, cast=cast, seed=seed, plugins=plugins
    )
    story = (record.story or "").removesuffix("\n") + "\n"
    if format != "text":
        emit_records([record], output, format, 1)
    elif output:
        with replacing(output) as path:
            path.write_text(story, encoding="utf-8")
    else:
        click.echo(story, nl=False)
    if seed is None:
        log.info("Repeat this with --seed %d.", record.seed)


def _text(source: str, output: Path | None) -> str:
    if source == "-":
        try:
            return sys.stdin.buffer.read().decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError as error:
            raise StoryplanError("The input is not UTF-8. Give its file's name.") from error
    # Unlike Path's, this is not upset by a text too long to be a file's name.
    if not os.path.exists(source):  # noqa: PTH110
        if options.FILE_NAME.fullmatch(source) or not find_placeholders(mend(source)):
            raise StoryplanError(f"{source!r} is no file, nor a text with placeholders like ent0.")
        if SURROGATE.search(source):
            raise StoryplanError("The text is not in the locale's encoding. Give it in a file.")
        return source
    if format_of(Path(source)) != "text":
        raise StoryplanError(f"{source} holds records. Use: storyplan chain --from {source}")
    check_not_input(output, source)
    return "".join(read_lines(source))
