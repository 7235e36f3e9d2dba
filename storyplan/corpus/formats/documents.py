"""JSONL, JSON and YAML, which include storyplan's own record files."""

import json
import re
from itertools import chain, islice
from pathlib import Path

from storyplan.corpus.columns import Columns
from storyplan.corpus.formats.jsonstream import JsonStream
from storyplan.corpus.rows import BadRow, Rows
from storyplan.corpus.splits import split_named
from storyplan.errors import StoryplanError
from storyplan.textfile import open_text

_WRAPPER_KEYS = ("stories", "records", "data", "rows")


def read_jsonl(path: Path, columns: Columns) -> Rows:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            # Files that were joined end to end keep their byte order marks.
            if not (line := line.lstrip("\ufeff").strip()):
                continue
            place = f"{path}, line {number}"
            try:
                fields = json.loads(line, strict=False)
            except json.JSONDecodeError as error:
                fix = "Write one object a line, or name a file that is one document .json."
                cause = error.msg.removesuffix(" starting at")
                yield BadRow(place, f"invalid JSON ({cause} at column {error.colno}). {fix}")
            else:
                yield columns.row(place, fields)


def read_json(path: Path, columns: Columns) -> Rows:
    with open_text(path) as file:
        stream = JsonStream(file, str(path))
        # Several values in a row are JSONL under another name.
        while opening := stream.peek():
            if opening == "[":
                yield from (columns.row(*item) for item in stream.items())
            elif opening == "{":
                yield from _object_rows(stream, columns)
            else:
                yield columns.row(stream.place, stream.value())


def _object_rows(stream: JsonStream, columns: Columns) -> Rows:
    """The stories in the object's lists, or else the object as one story."""
    place, wrapper = stream.place, None
    fields: dict[str, object] = {}

    def is_story(value: object) -> bool:
        return isinstance(value, dict) and "story" in columns.roles(value)

    for key in stream.keys():  # noqa: SIM118
        split = split_named(key)
        names_stories = bool(split) or key.lower() in _WRAPPER_KEYS
        # A record's mentions have a "text" too, as may the comments on a story.
        if stream.peek() != "[" or key == "mentions" or (is_story(fields) and not names_stories):
            fields[key] = stream.value()
            continue
        rest = stream.items()
        first = list(islice(rest, 1))
        if names_stories or any(is_story(value) for _, value in first):
            wrapper = key
            yield from (columns.row(*item, split) for item in chain(first, rest))
        else:
            fields[key] = [value for _, value in chain(first, rest)]
    if wrapper is None:
        yield columns.row(place, fields)
    elif is_story(fields):
        raise StoryplanError(
            f"{place}: this object has a story of its own and also stories under {wrapper!r}. "
            "Put the ones you mean in a plain list."
        )


def read_yaml(path: Path, columns: Columns) -> Rows:
    import yaml

    class TextLoader(yaml.BaseLoader):
        """Reads `title: No` and `id: 007` as the text they are. Only null is special."""

    TextLoader.add_implicit_resolver("null", re.compile(r"(?:null|~|)$"), ["n", "~", ""])
    TextLoader.add_constructor("null", lambda loader, node: None)

    with open_text(path) as file:
        try:
            for document in yaml.compose_all(file, TextLoader):
                is_list = isinstance(document, yaml.SequenceNode)
                for node in document.value if is_list else [document]:
                    fields = TextLoader("").construct_document(node)
                    if fields is not None:
                        yield columns.row(f"{path}, line {node.start_mark.line + 1}", fields)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            place = f"{path}, line {mark.line + 1}" if mark else path
            cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
            raise StoryplanError(f"{place}: invalid YAML ({cause}). Mend the file.") from error
