"""A person who follows a story's writing, and has the last word on each plan."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from itertools import count
from typing import Protocol

from storyplan.errors import log
from storyplan.generation.batching import Steps
from storyplan.generation.edits import GO_ON, INVENT, Slip
from storyplan.record import Record
from storyplan.segment import Segment


class Choice(Enum):
    REDRAW = auto()
    END = auto()


class Editor(Protocol):
    def review(self, plan: Segment) -> str | Choice:
        """Asked before the text of a plan or an event is written. Its own text accepts it."""

    def keep(self, draft: Record) -> None:
        """Given all the work so far, after each step, as a record that can be completed."""


class Ended(Exception):
    """The editor wants no more."""


def reviewed(
    editor: Editor,
    plan: Segment,
    *,
    draw: Callable[[int], Steps[str]] | None,
    parse: Callable[[str], str],
    save: Callable[[Segment, bool], None],
) -> Steps[str]:
    """The text that the editor settles on. One with a slip is offered again, to be mended.

    `save` is given each text that is on offer, and whether it has a slip.
    """
    shown, redraws = plan, count(1)
    while True:
        save(shown, shown is not plan)
        choice = editor.review(shown)
        if choice is Choice.END:
            raise Ended
        if choice is Choice.REDRAW or choice.strip() in (INVENT, GO_ON):
            if draw:
                plan = shown = replace(plan, text=(yield from draw(next(redraws))))
            else:
                log.warning("Only a language model can redraw. Edit this one instead.")
            continue
        try:
            text = choice if choice == plan.text else parse(choice)
        except Slip as slip:
            log.warning("%s", slip)
            shown = replace(plan, text=choice)
        else:
            save(replace(plan, text=text), False)
            return text
