"""`chain --interactive`: the user reviews each plan, and the work so far is always on disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from shlex import quote

import click

from storyplan.cli.stream import Stream, label
from storyplan.errors import log
from storyplan.generation.editor import Choice
from storyplan.record import Record
from storyplan.recordfile import write_records
from storyplan.segment import Segment

_ANSWERS = {"a": "accept", "e": "edit", "r": "redraw", "n": "end"}


class Desk:
    """Talks on standard error, so that standard output holds only the result."""

    def __init__(self, path: Path) -> None:
        self._path, self.stream = path, Stream(err=True)

    def review(self, plan: Segment) -> str | Choice:
        self.stream.close(gap=True)
        click.echo(label(plan) + click.style(plan.text, "cyan"), err=True)
        answer = click.prompt(
            "(a)ccept, (e)dit, (r)edraw or e(n)d",
            "a",
            type=click.Choice([*_ANSWERS, *_ANSWERS.values()], case_sensitive=False),
            show_choices=False,
            err=True,
        )
        match _ANSWERS.get(answer, answer):
            case "redraw":
                return Choice.REDRAW
            case "end":
                return Choice.END
            case "edit" if "\n" in plan.text:
                return click.edit(plan.text + "\n") or plan.text
            case "edit":
                return str(click.prompt("Type it anew", plan.text, show_default=False, err=True))
        return plan.text

    def keep(self, draft: Record) -> None:
        write_records([draft], self._path)

    def show(self, segment: Segment) -> None:
        if segment.prose:
            self.stream(segment)


@contextmanager
def desk_for(output: Path | None, seed: int) -> Iterator[Desk]:
    """The draft's file goes only once the block, which writes the result, has ended well."""
    stem = output.with_suffix("") if output and not output.is_char_device() else "story"
    path = next(p for n in count(1) if not (p := Path(f"{stem}.draft-{n}.yaml")).exists())
    try:
        yield Desk(path)
    except BaseException:
        if path.exists():
            resume = f"storyplan chain --from {quote(str(path))} --interactive --seed {seed}"
            log.info("\nYour work is kept. Go on with your other options and: %s", resume)
        raise
    path.unlink(missing_ok=True)
