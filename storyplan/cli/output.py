"""Standard output, or the file given with -o."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import click

from storyplan.cli.console import progress_display
from storyplan.errors import StoryplanError
from storyplan.evaluation.statistics import Statistics
from storyplan.progress import Progress
from storyplan.recordfile import Writable, format_of, serialise, write_records
from storyplan.storage import replacing


def check_not_input(output: Path | None, *inputs: str | Path | None, option: str = "-o") -> None:
    """Refuse to replace a file that the command reads, or to add one to a corpus folder."""
    for source in map(Path, filter(None, inputs)):
        if output and output.resolve().is_relative_to(source.expanduser().resolve()):
            harm = "add to the corpus" if source.is_dir() else "replace the input"
            raise StoryplanError(f"{option} would {harm} {source}. Write somewhere else.")


def emit_records(
    records: Iterable[Writable], output: Path | None, format: str | None, total: int | None
) -> None:
    to_terminal = output is None and sys.stdout.isatty()
    with progress_display(bars=not to_terminal) as progress:

        def show(task: str, done: int, total: int | None = total, note: str = "") -> None:
            progress(task, done, total, note)

        if output:
            write_records(records, output, format, show)
        else:
            for text in serialise(records, format or "text", show):
                click.echo(text, nl=False)


def emit_report(
    compute: Callable[[Progress], Statistics],
    as_text: Callable[[Statistics], str],
    output: Path | None,
    format: str | None,
) -> None:
    """Show a result as text or JSON. A bad -o is found before the work, not after it."""
    format = format or format_of(output)
    if format not in ("text", "json"):
        raise StoryplanError(f"This command writes no {format}. Name a .json or .txt file.")
    with ExitStack() as stack:
        file = None
        if output:
            path = stack.enter_context(replacing(output))
            file = stack.enter_context(path.open("w", encoding="utf-8"))
        with progress_display() as progress:
            result = compute(progress)
        click.echo(
            json.dumps(asdict(result), indent=2) if format == "json" else as_text(result), file
        )


def table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns that never wrap, so that no figure is cut."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
