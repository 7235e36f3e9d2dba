"""How storyplan tells its user that something is wrong."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from pydantic import ValidationError

log = logging.getLogger("storyplan")


class StoryplanError(Exception):
    """A mistake that the user can mend. The message gives the cause and the fix."""


def unknown(what: str, name: str, choices: Iterable[str]) -> StoryplanError:
    """The error for a misspelt or missing name, with the names that would work."""
    known = sorted(choices)
    guess = "".join(f" Did you mean {match!r}?" for match in get_close_matches(name, known, 1))
    return StoryplanError(f"Unknown {what} {name!r}.{guess} Choices: {', '.join(known) or 'none'}.")


def first_line(error: BaseException) -> str:
    """A library's message, to go inside one of ours."""
    return str(error).strip().partition("\n")[0].rstrip(".: ")


@contextmanager
def validating(subject: str) -> Iterator[None]:
    """Shorten pydantic's report on `subject` to one line."""
    try:
        yield
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" if fault["loc"] else fault["msg"]
            for fault in error.errors()
        )
        raise StoryplanError(f"{subject}: {'; '.join(faults)}.") from error
