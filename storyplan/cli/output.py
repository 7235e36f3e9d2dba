"""Standard output, or the file given with -o."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from storyplan.cli.console import progress_display
from storyplan.errors import StoryplanError
from storyplan.record import Record
from storyplan.recordfile import format_of, serialise, write_records
from storyplan.storage import replacing


def check_not_input(output: Path | None, *inputs: str | Path | None) -> None:
    """Refuse to replace a file that the command reads, or one in a folder that it reads."""
    for source in filter(None, inputs):
        if output and output.is_file() and output.resolve().is_relative_to(Path(source).resolve()):
            raise StoryplanError(f"-o would replace {output}, which is input. Choose another name.")


def emit_records(
    records: Iterable[Record], output: Path | None, format: str | None, total: int | None
) -> None:
    to_terminal = output is None and sys.stdout.isatty()
    with progress_display(bars=not to_terminal) as progress:

        def counted() -> Iterator[Record]:
            progress("Stories", 0, total)
            for done, record in enumerate(records, 1):
                yield record
                progress("Stories", done, total)

        if output:
            write_records(counted(), output, format)
        else:
            for text in serialise(counted(), format or "text"):
                click.echo(text, nl=False)


def wants_json(output: Path | None, format: str | None) -> bool:
    """For results that are text or JSON."""
    format = format or format_of(output)
    if format not in ("text", "json"):
        raise StoryplanError(f"This command writes no {format}. Name a .json or .txt file.")
    return format == "json"


def emit_text(text: str, output: Path | None) -> None:
    if output is None:
        click.echo(text)
        return
    with replacing(output) as path:
        path.write_text(text + "\n", encoding="utf-8")


def table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns that never wrap, so that no figure is cut."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
