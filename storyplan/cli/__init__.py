"""The `storyplan` command. Each subcommand is a thin layer over the Python API."""

import io
import os
import sys
from typing import Any

import click

from storyplan.cli.abstract import abstract_command
from storyplan.cli.annotate import annotate_command
from storyplan.cli.chain import chain_command
from storyplan.cli.compare import compare_command
from storyplan.cli.console import show_log
from storyplan.cli.download import download_command
from storyplan.cli.failures import explaining
from storyplan.cli.fairseq import fairseq_command
from storyplan.cli.fill import fill_command
from storyplan.cli.plugins import plugins_command
from storyplan.cli.presets import with_preset
from storyplan.cli.stats import stats_command
from storyplan.cli.train import train_command


class _Commands(click.Group):
    def main(self, *arguments: Any, **settings: Any) -> Any:
        show_log()
        # After a kill, Python's helper processes tidy up, and would report that as a leak.
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
        if not sys.stderr.isatty():  # The hub would draw its bars into a log.
            os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        if isinstance(out := sys.stdout, io.TextIOWrapper):
            # Files and pipes always get UTF-8; a terminal gets what it can show.
            out.reconfigure(encoding=None if out.isatty() else "utf-8", errors="replace")
        with explaining():
            return super().main(*arguments, **settings)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    commands=[
        abstract_command,
        annotate_command,
        with_preset(chain_command),
        with_preset(compare_command),
        download_command,
        fairseq_command,
        fill_command,
        plugins_command,
        stats_command,
        with_preset(train_command),
    ],
)
@click.version_option(package_name="storyplan")
def main() -> None:
    """Plan a story, then write it. Add a kind of plan, and compare it with the others.

    \b
    storyplan chain --stages fist "A lighthouse keeper finds a door in the sea."
    """
