"""Work out from a path which files make up a corpus, in which format and which splits."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from storyplan.corpus.columns import Columns
from storyplan.corpus.formats import hub
from storyplan.corpus.formats.documents import read_json, read_jsonl, read_yaml
from storyplan.corpus.formats.parquet import read_parquet
from storyplan.corpus.formats.prose import read_prose
from storyplan.corpus.formats.spreadsheet import read_spreadsheet
from storyplan.corpus.formats.wikiplots import read_wikiplots
from storyplan.corpus.formats.writingprompts import read_writingprompts
from storyplan.corpus.rows import Parts, Rows
from storyplan.corpus.splits import SPLITS, split_named
from storyplan.errors import StoryplanError, log
from storyplan.run import MANIFEST, UNFINISHED

_TABLES: dict[str, Callable[[Path, Columns], Rows]] = {
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".json": read_json,
    ".yaml": read_yaml,
    ".yml": read_yaml,
    ".csv": read_spreadsheet,
    ".tsv": read_spreadsheet,
    ".parquet": read_parquet,
}
_PROSE = (".txt", ".md")
_WRITINGPROMPTS = (".wp_source", ".wp_target")
_PAPERWORK = re.compile(r"readme|licen[cs]e|dataset_infos?|thumbs|desktop", re.IGNORECASE)
_FORMS = (
    "A corpus is a WritingPrompts or WikiPlots folder, a .jsonl, .json, .yaml, .csv, .tsv, "
    ".parquet, .txt or .md file, a folder of such files, or hf:DATASET."
)


def locate(source: str, columns: Columns) -> Parts:
    if source.startswith(hub.PREFIX):
        return hub.hub_parts(source, columns)
    path = Path(source).expanduser()
    if not source or not path.exists():
        raise StoryplanError(f"There is no file or folder {source!r}. {_FORMS}")
    if plots := _wikiplots(path):
        return {None: partial(read_wikiplots, plots)}
    if path.is_dir():
        return _folder(path, columns)
    if path.suffix in _WRITINGPROMPTS:
        return _parts(path.parent, [path], columns)
    if _format(path) is None:
        raise StoryplanError(f"The name of {path} doesn't tell its format. {_FORMS}")
    return {None: partial(_read, path.parent, [path], columns)}


def _wikiplots(path: Path) -> Path | None:
    """The `plots` file, if `path` is a WikiPlots folder or one of its two files."""
    if path.is_file() and path.stem not in ("plots", "titles"):
        return None
    folder = path if path.is_dir() else path.parent
    for suffix in ("", ".txt"):
        plots, titles = folder / f"plots{suffix}", folder / f"titles{suffix}"
        if plots.is_file() and path in (folder, plots, titles) and (titles.exists() or not suffix):
            return plots
    return None


def _folder(folder: Path, columns: Columns) -> Parts:
    runs = {
        file.parent.parent if file.parent.name == UNFINISHED else file.parent
        for file in folder.rglob(MANIFEST)
    } - {folder}
    content = (file for file in folder.rglob("*") if _is_content(file, folder))
    files = sorted((file for file in content if runs.isdisjoint(file.parents)), key=_natural_order)
    readable = [file for file in files if _format(file)]
    if not readable:
        raise StoryplanError(f"{folder} holds no stories. {_FORMS}")
    chosen = [file for file in readable if _split(file, folder)] or readable
    if others := sorted({*files} - {*chosen}):
        reason = "of no known format" if chosen == readable else "not named for a split"
        log.warning(
            "%s: left out %d file(s) %s, such as %s.", folder, len(others), reason, others[0]
        )
    examples = list({_format(file): file.relative_to(folder) for file in chosen}.values())
    if len(examples) > 1:
        raise StoryplanError(
            f"{folder} mixes formats, such as {examples[0]} and {examples[1]}. "
            "Name one file, or a folder of one format."
        )
    return _parts(folder, chosen, columns)


def _parts(folder: Path, files: list[Path], columns: Columns) -> Parts:
    groups: dict[str | None, list[Path]] = {split: [] for split in (*SPLITS, None)}
    # Either file of a WritingPrompts pair stands for both.
    for file in dict.fromkeys(_story_file(file) for file in files):
        groups[_split(file, folder)].append(file)
    return {
        split: partial(_read, folder, group, columns) for split, group in groups.items() if group
    }


def _read(folder: Path, files: list[Path], columns: Columns) -> Rows:
    for file in files:
        if file.suffix in _WRITINGPROMPTS:
            yield from read_writingprompts(file)
        elif file.suffix.lower() in _PROSE:
            yield from read_prose(file, file.relative_to(folder).as_posix())
        else:
            yield from _TABLES[file.suffix.lower()](file, columns)


def _format(file: Path) -> object:
    """A value that files of one format share, or None for a file of no known format."""
    if file.suffix in _WRITINGPROMPTS:
        return read_writingprompts
    return read_prose if file.suffix.lower() in _PROSE else _TABLES.get(file.suffix.lower())


def _split(file: Path, folder: Path) -> str | None:
    """The split that a file's name gives (`train-001.parquet`), or else a folder above it."""
    # "The Last Train.txt" is a title.
    words = [] if file.suffix.lower() in _PROSE else re.findall(r"[a-zA-Z]+", file.stem)
    names = [*words, *file.relative_to(folder).parent.parts]
    return next(filter(None, map(split_named, names)), None)


def _story_file(file: Path) -> Path:
    return file.with_suffix(".wp_target") if file.suffix == ".wp_source" else file


def _is_content(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "__", "~$")) for part in file.relative_to(folder).parts)
    return not hidden and not _PAPERWORK.fullmatch(file.stem) and file.is_file()


def _natural_order(file: Path) -> list[str]:
    """Sorts 2.txt before 10.txt."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(12), part) for part in file.parts]
