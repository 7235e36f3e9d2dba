"""JSONL, JSON and YAML, which include storyplan's own record files."""

import json
from itertools import chain
from pathlib import Path

from storyplan.corpus.columns import Columns
from storyplan.corpus.formats.jsonstream import JsonStream
from storyplan.corpus.rows import BadRow, Rows
from storyplan.corpus.splits import split_named
from storyplan.errors import StoryplanError
from storyplan.textfile import open_text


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
        # A record's mentions have a "text" too.
        if stream.peek() != "[" or key == "mentions" or is_story(fields):
            fields[key] = stream.value()
            continue
        items, split = stream.items(), split_named(key)
        first = next(items, None)
        if split or key.lower() == "stories" or (first and is_story(first[1])):
            wrapper = key
            yield from (columns.row(*item, split) for item in chain(filter(None, [first]), items))
        else:
            fields[key] = [value for _, value in chain(filter(None, [first]), items)]
    if wrapper is None:
        yield columns.row(place, fields)
    elif is_story(fields):
        raise StoryplanError(
            f"{place}: this object has a story of its own and also stories under {wrapper!r}. "
            "Put the ones you mean in a plain list."
        )


def read_yaml(path: Path, columns: Columns) -> Rows:
    import yaml

    with open_text(path) as file:
        try:
            for document in yaml.compose_all(file, yaml.SafeLoader):
                is_list = isinstance(document, yaml.SequenceNode)
                for node in document.value if is_list else [document]:
                    fields = yaml.SafeLoader("").construct_document(node)
                    if fields is not None:
                        yield columns.row(f"{path}, line {node.start_mark.line + 1}", fields)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            place = f"{path}, line {mark.line + 1}" if mark else path
            cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
            raise StoryplanError(f"{place}: invalid YAML ({cause}). Mend the file.") from error
