"""Records in files: JSON, JSON Lines and YAML both ways, and text and Markdown for people."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeGuard

from storyplan.corpus.clean import SURROGATE
from storyplan.errors import StoryplanError, validating
from storyplan.markdown import document
from storyplan.progress import Progress, silent
from storyplan.record import FORMAT, Record
from storyplan.shards import Journal, Work, journal_beside
from storyplan.storage import check_format, replacing
from storyplan.textfile import open_text

FORMATS = ("text", "json", "jsonl", "yaml", "markdown")
_SUFFIXES = {
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".md": "markdown",
    ".markdown": "markdown",
}
#: Plain text under one of these names would mislead.
_OTHER_FORMATS = {".csv", ".tsv", ".parquet", ".xlsx", ".html", ".tex", ".pdf", ".docx"}


class Writable(Protocol):
    """A record, or a story's annotations."""

    def fields(self) -> dict[str, Any]: ...

    def sections(self) -> list[tuple[str, str]]:
        """Headings and texts, for people."""


def format_of(path: Path | None) -> str:
    suffix = path.suffix.lower() if path else ""
    if suffix in _OTHER_FORMATS:
        raise StoryplanError(
            f"A {suffix} file can't be used here. Use .txt, .md, .json, .jsonl or .yaml."
        )
    return _SUFFIXES.get(suffix, "text")


def write_records(
    records: Iterable[Writable],
    path: str | Path,
    format: str | None = None,
    progress: Progress = silent,
) -> None:
    """Write to `path`, which is replaced only once all is written.

    Given what `abstract`, `annotate` or `Writer.complete` returns, this resumes after a stop.
    """
    path = Path(path)
    format = format or format_of(path)
    with (
        journal_beside(path if _is_fresh_work(records) else None) as journal,
        replacing(path, keep_partial=True, locked=bool(journal)) as partial,
        partial.open("wb") as file,
    ):
        for text in serialise(records, format, progress, journal):
            file.write(text.encode())
            file.flush()


def serialise(
    records: Iterable[Writable],
    format: str,
    progress: Progress = silent,
    journal: Journal | None = None,
) -> Iterator[str]:
    """The text of a file of records, piece by piece. JSON is an object for one, else a list."""
    show = _Show(format)
    texts = records.map(show).results(journal) if _is_fresh_work(records) else map(show, records)
    texts = _counted(texts, progress)
    if format == "json":
        return _json(texts)
    separator = {"text": "\n", "markdown": "\n", "jsonl": "", "yaml": "---\n"}[format]
    return ((separator if index else "") + text for index, text in enumerate(texts))


def read_records(path: str | Path) -> Iterator[Record]:
    """The records of a JSON, JSON Lines or YAML file, as written or as edited by hand."""
    path, count = Path(path), 0
    for place, data in _documents(path):
        for item in data if isinstance(data, list) else [data]:
            count += 1
            subject = f"{path}, {place or f'record {count}'}"
            check_format(item, FORMAT, subject)
            if SURROGATE.search(json.dumps(item, ensure_ascii=False, default=str, skipkeys=True)):
                raise StoryplanError(f"{subject} holds half a character, as \\ud83d is. Remove it.")
            with validating(subject):
                record = Record.model_validate(item)
            if not (record.prompt or record.levels or record.stages):
                raise StoryplanError(f"{subject} is no record: it has no prompt, stages or levels.")
            yield record
    if not count:
        raise StoryplanError(f"{path} holds no records.")


def heading(name: str) -> str:
    return f"[{name}]"


@dataclass(frozen=True)
class _Show:
    format: str

    def __call__(self, record: Writable) -> str:
        if self.format in ("json", "jsonl"):
            return _json_text(record, indent=2 if self.format == "json" else None)
        if self.format == "markdown":
            return document(record.sections())
        return _yaml_text(record) if self.format == "yaml" else _plain_text(record)


def _is_fresh_work(records: Iterable[Writable]) -> TypeGuard[Work[Writable]]:
    return isinstance(records, Work) and not records.started


def _counted(texts: Iterable[str], progress: Progress) -> Iterator[str]:
    progress("Stories", 0)
    for done, text in enumerate(texts, 1):
        yield text
        progress("Stories", done)


def _documents(path: Path) -> Iterator[tuple[str, object]]:
    import yaml

    format, line = format_of(path), 0
    if format in ("text", "markdown"):
        raise StoryplanError(f"{path} is not a .yaml, .json or .jsonl file of records.")
    with open_text(path) as file:
        try:
            if format == "jsonl":
                for line, text in enumerate(file):
                    if text.strip():
                        yield f"line {line + 1}", json.loads(text.rstrip())
            elif format == "json":
                yield "", json.load(file)
            else:
                yield from (("", data) for data in yaml.load_all(file, _yaml_loader()) if data)
        except json.JSONDecodeError as error:
            raise StoryplanError(f"{path}, line {line + error.lineno}: {error.msg}.") from error
        except yaml.YAMLError as error:
            raise StoryplanError(
                f"Bad YAML: {' '.join(str(error).split())}. Keep a level's lines indented alike, "
                "under `NAME: |-`."
            ) from error


def _json_text(record: Writable, indent: int | None = None) -> str:
    text = json.dumps(record.fields(), ensure_ascii=False, indent=indent)
    # Some readers take these for line ends.
    return text.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029") + "\n"


def _json(texts: Iterator[str]) -> Iterator[str]:
    """The first text is held back until it is known whether it starts a list."""
    ending, failure = next(texts, "[]\n"), None
    start = f"[\n{ending.rstrip()}"
    try:
        for text in texts:
            yield f"{start},\n{text.rstrip()}"
            start, ending = "", "\n]\n"
    except (Exception, KeyboardInterrupt) as error:  # What was finished must still parse.
        failure = error
    yield ending
    if failure:
        raise failure


def _plain_text(record: Writable) -> str:
    return "\n".join(f"{heading(name)}\n{text}\n" for name, text in record.sections())


class _Block(str):
    """Text in YAML's literal style, where a person can type anything."""


def _yaml_text(record: Writable) -> str:
    import yaml

    fields = record.fields()
    if "levels" in fields:
        fields["levels"] = {name: _Block(text) for name, text in fields["levels"].items()}
    if "cast" in fields:
        fields["cast"] = _Block(fields["cast"])
    if "kept_paragraphs" in fields:
        fields["kept_paragraphs"] = list(map(_Block, fields["kept_paragraphs"]))
    if fields.get("story") is None:
        fields.pop("story", None)
    else:
        fields["story"] = _Block(fields["story"])
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": float("inf")}
    return str(yaml.dump(fields, Dumper=_yaml_dumper(), **options))


@cache
def _yaml_dumper() -> Any:
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.Node:
            # Only double quotes preserve YAML's own extra line breaks.
            odd = any(character in text for character in "\x85\u2028\u2029")
            style = '"' if odd else "|" if isinstance(text, _Block) else None
            return self.represent_scalar("tag:yaml.org,2002:str", str(text), style)

    Dumper.add_multi_representer(str, Dumper.represent_text)
    Dumper.add_representer(str, Dumper.represent_text)
    return Dumper


@cache
def _yaml_loader() -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """Reads `no` and `1984` as the text that was typed."""

    for tag in ("bool", "int", "float", "timestamp"):
        Loader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)
    return Loader
