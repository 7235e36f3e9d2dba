"""Data sets of the Hugging Face hub, streamed by the `datasets` library."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from storyplan.corpus.columns import Columns
from storyplan.corpus.rows import Parts, Rows
from storyplan.corpus.splits import split_named
from storyplan.errors import StoryplanError, log

PREFIX = "hf:"


def hub_parts(source: str, columns: Columns) -> Parts:
    """The splits of `hf:DATASET` or `hf:DATASET#CONFIGURATION`."""
    try:
        from datasets import load_dataset
    except ImportError as error:
        fix = "pip install datasets"
        raise StoryplanError(f"{source} needs the datasets library: {fix}") from error

    name, _, configuration = source.removeprefix(PREFIX).partition("#")
    with _reporting(source):
        tables = load_dataset(name, configuration or None, streaming=True)

    def read(names: list[str]) -> Rows:
        for name in names:
            for number, fields in enumerate(_stream(source, tables[name]), 1):
                yield columns.row(f"{source}, {name} row {number}", fields)

    groups: dict[str | None, list[str]] = {}
    for name in map(str, tables):
        groups.setdefault(split_named(name), []).append(name)
    # The hub calls the whole of a data set without splits "train".
    if set(groups) in ({"train"}, {None}):
        return {None: partial(read, list(tables))}
    if others := groups.pop(None, None):
        log.warning("%s: left out %s: not train, valid or test.", source, ", ".join(others))
    return {split: partial(read, names) for split, names in groups.items()}


def _stream(source: str, table: Iterable[Mapping[str, object]]) -> Iterator[Mapping[str, object]]:
    with _reporting(source):
        yield from table


@contextmanager
def _reporting(source: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # datasets passes on whatever its HTTP client and its parsers raise.
        cause = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
        raise StoryplanError(
            f"Can't read {source}: {cause}. Check the name and the connection; "
            "choose a configuration with hf:DATASET#CONFIGURATION."
        ) from error
