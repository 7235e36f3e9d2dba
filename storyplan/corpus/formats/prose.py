"""A `.txt` or `.md` file that is one story."""

import re
from pathlib import Path

from storyplan.corpus.rows import BadRow, Row, Rows
from storyplan.errors import StoryplanError
from storyplan.textfile import open_text

_HEADING = re.compile(r"\s*# (.*)\n")


def read_prose(path: Path, name: str) -> Rows:
    """The story in `path`, with `name` as its id and its opening `# heading` as its prompt."""
    try:
        with open_text(path) as file:
            text = file.read()
    except StoryplanError as error:
        yield BadRow(name, str(error))
        return
    if heading := _HEADING.match(text):
        yield Row(str(path), text[heading.end() :], heading[1], name)
    else:
        yield Row(str(path), text, id=name)
