"""Files of prompts."""

from collections.abc import Iterator
from pathlib import Path

from storyplan.errors import StoryplanError
from storyplan.recordfile import format_of, read_records
from storyplan.textfile import open_text


def read_prompts(path: Path) -> Iterator[str]:
    """One prompt a line, or the prompts of a file of records."""
    if format_of(path) != "text":
        yield from (record.prompt for record in read_records(path))
        return
    with open_text(path) as file:
        prompts = [line.strip() for line in file if line.strip()]
    if not prompts:
        raise StoryplanError(f"{path} is empty. Write one prompt a line.")
    yield from prompts
