"""A failed command ends in one message."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from storyplan.cache import cache_folder
from storyplan.component import blaming_plugins
from storyplan.errors import StoryplanError
from storyplan.storage import NO_ROOM


@contextmanager
def explaining() -> Iterator[None]:
    try:
        with blaming_plugins():
            yield
    except (StoryplanError, OSError) as error:
        if os.environ.get("STORYPLAN_DEBUG"):
            raise
        click.ClickException(_plain(error) if isinstance(error, OSError) else str(error)).show()
        raise SystemExit(1) from error


def _plain(error: OSError) -> str:
    if not error.strerror:
        return str(error)
    fix = " Make room, and repeat the command." if error.errno in NO_ROOM else ""
    if not error.filename:
        return f"{error.strerror}.{fix}"
    if Path(str(error.filename)).resolve().is_relative_to(cache_folder().resolve()):
        fix += " STORYPLAN_CACHE names the cache's folder."
    return f"{error.filename}: {error.strerror}.{fix or ' Check the path.'}"
