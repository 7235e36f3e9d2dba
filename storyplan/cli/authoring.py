"""`storyplan plugins new` and `storyplan plugins check`."""

import shlex
from pathlib import Path
from typing import get_args

import click

from storyplan.authoring.contract import check
from storyplan.authoring.scaffold import Scaffold, new_plugin
from storyplan.cli import options
from storyplan.registry import Plugins


@click.command("new")
@click.argument("name")
@click.option("--kind", type=click.Choice(get_args(Scaffold)), default="plan", show_default=True)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="The package's folder. [default: storyplan-NAME]",
)
def new_command(name: str, kind: Scaffold, output: Path | None) -> None:
    """Write an installable package with a working decomposition and its tests."""
    folder = new_plugin(name, kind, output)
    # pip would take a bare name for a package to download.
    path = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    click.echo(f"Wrote {folder}. Next:\n\npip install -e {path}\nstoryplan plugins check {name}")


@click.command("check")
@click.argument("name")
@options.abstraction_options
def check_command(name: str, plugins: Plugins) -> None:
    """Hold a decomposition to the contract that training and comparing rely on."""
    verdict = check(name, plugins)
    click.echo(str(verdict))
    if not verdict.passed:
        raise SystemExit(1)
