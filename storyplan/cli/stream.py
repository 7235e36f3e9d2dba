"""One story on standard output, as it is written."""

import click

from storyplan.recordfile import heading
from storyplan.segment import Segment


class Stream:
    def __init__(self) -> None:
        self._last: Segment | None = None

    def __call__(self, segment: Segment) -> None:
        last, self._last = self._last, segment
        if last and (last.level, last.paragraph) == (segment.level, segment.paragraph):
            click.echo(segment.text[len(last.text) :], nl=False)
            return
        if last:
            is_entry = last.paragraph is not None and not last.prose
            click.echo("\n" if is_entry else "\n\n", nl=False)
        if segment.paragraph is None:
            click.secho(heading(segment.level) + "\n", dim=True, nl=False)
        elif not segment.prose:
            click.secho(
                heading(f"{segment.level} {segment.paragraph + 1}") + " ", dim=True, nl=False
            )
        click.echo(segment.text if segment.prose else click.style(segment.text, "cyan"), nl=False)

    def close(self) -> None:
        click.echo()
