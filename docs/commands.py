"""Writes the command reference from the commands themselves: `python docs/commands.py`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click

from storyplan.cli import main

PAGE = Path(__file__).with_suffix(".md")
_OPENING = """\
# Commands

<!-- Written by `python docs/commands.py`. Edit the commands' help, and run that. -->

This is what `--help` prints. `storyplan plugins` lists the options that `--set` takes, and
[Corpora](corpora.md) the forms of `CORPUS`. Results go to standard output, and progress and
warnings to standard error.

| Environment variable | Effect |
|---|---|
| `STORYPLAN_CACHE` | The folder of the [cache](annotation.md#the-cache) |
| `STORYPLAN_DEBUG` | If set, an error shows its traceback |
| `STORYPLAN_LEGACY_PYTHON` | AllenNLP's [interpreter](annotation.md#the-legacy-environment) |"""


def reference() -> str:
    commands = list(_subcommands(click.Context(main, info_name="storyplan")))
    index = ["| Command | Job |", "|---|---|", *map(_index_row, commands)]
    return "\n\n".join([_OPENING, "\n".join(index), *map(_section, commands)]) + "\n"


def _subcommands(parent: click.Context) -> Iterator[click.Context]:
    if isinstance(parent.command, click.Group):
        for name, command in sorted(parent.command.commands.items()):
            yield (context := click.Context(command, parent, name))
            yield from _subcommands(context)


def _name(context: click.Context) -> str:
    return context.command_path.removeprefix("storyplan ")


def _index_row(context: click.Context) -> str:
    job = context.command.get_short_help_str(limit=200)
    return f"| [`{_name(context)}`](#{_name(context).replace(' ', '-')}) | {_cell(job)} |"


def _section(context: click.Context) -> str:
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    options = (each for each in command.params if isinstance(each, click.Option))
    records = filter(None, (option.get_help_record(context) for option in options))
    rows = [f"| `{_cell(flags)}` | {_cell(meaning)} |" for flags, meaning in records]
    parts = [f"## {_name(context)}", f"`{usage}`", inspect.cleandoc(command.help or "")]
    if rows:
        parts.append("\n".join(["| Option | Meaning |", "|---|---|", *rows]))
    return "\n\n".join(parts)


def _cell(text: str) -> str:
    return re.sub(r"\s+", " ", text).replace("|", r"\|")


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
