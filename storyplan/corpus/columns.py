"""Find the prompt and the story among a table's columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isnan

from storyplan.corpus.rows import BadRow, Origin, Row
from storyplan.corpus.splits import split_named
from storyplan.record import FORMAT
from storyplan.storage import check_format

# In order of preference.
_PROMPT_NAMES = ("prompt", "writing prompt", "premise", "title")
_STORY_NAMES = ("story", "text", "plot", "story text", "content", "body", "completion")
_FORMATS = (FORMAT, str(FORMAT))


class ColumnError(Exception):
    """Columns or their values don't make a story. The reader adds where."""


@dataclass(frozen=True)
class Columns:
    """The user's names for the two columns; None means the usual ones."""

    prompt: str | None = None
    story: str | None = None

    def find(self, names: Iterable[str]) -> dict[str, str]:
        """Which of `names` holds each of story, prompt, id and split. Only the story must exist."""
        names = list(names)
        found = {}
        for role, wanted in self._wanted().items():
            matches = next(filter(None, (_matches(name, names) for name in wanted)), [])
            if len(matches) > 1:
                raise ColumnError(f"{len(matches)} columns are named {matches[0]!r}. Rename one.")
            if matches:
                found[role] = matches[0]
            elif role == "story" or (role == "prompt" and self.prompt):
                raise ColumnError(
                    f"no column is named {' or '.join(map(repr, wanted[:3]))}. "
                    f"Name one of these with --{role}-column: {_listed(names)}."
                )
        return found

    def roles(self, names: Iterable[str]) -> set[str]:
        """Which of story, prompt, id and split seem to be among `names`."""
        present = set(map(_plain, names))
        return {role for role, wanted in self._wanted().items() if present & {*map(_plain, wanted)}}

    def row(self, place: str, fields: object, split: str | None = None) -> Row | BadRow:
        """The row for a mapping from column names to values, or for a bare story."""
        if isinstance(fields, str):
            return Row(place, fields, split=split)
        if not isinstance(fields, Mapping):
            return BadRow(place, 'this is not a story. Write {"prompt": "…", "story": "…"}.')
        fields = {str(name): value for name, value in fields.items()}
        is_record = isinstance(fields.get("levels"), dict) or fields.get("format") in _FORMATS
        if is_record:
            check_format(fields, FORMAT, place)
        if is_record and not self.story and not fields.get("story"):
            return BadRow(place, "this record has no story yet. Write one with `chain --from`.")
        try:
            texts = {role: _text(name, fields[name]) for role, name in self.find(fields).items()}
            split = _split(texts.pop("split", "")) or split
        except ColumnError as error:
            return BadRow(place, str(error))
        origin = Origin.RECORD if is_record else Origin.UNKNOWN
        return Row(place, split=split, origin=origin, **texts)

    def _wanted(self) -> dict[str, tuple[str, ...]]:
        chosen = {_plain(name) for name in (self.prompt, self.story) if name}

        def candidates(name: str | None, usual: tuple[str, ...]) -> tuple[str, ...]:
            return (name,) if name else tuple(each for each in usual if each not in chosen)

        return {
            "story": candidates(self.story, _STORY_NAMES),
            "prompt": candidates(self.prompt, _PROMPT_NAMES),
            "id": ("id",),
            "split": ("split",),
        }


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").replace("-", " ").casefold().split())


def _matches(wanted: str, names: list[str]) -> list[str]:
    return [name for name in names if _plain(name) == _plain(wanted)]


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name[:30]) for name in names[:12]) or "(there are none)"


def _text(column: str, value: object) -> str:
    # pandas writes an empty cell as NaN.
    if value is None or (isinstance(value, float) and isnan(value)):
        return ""
    if isinstance(value, list | dict | bytes | bool):
        raise ColumnError(f"{column!r} holds a {type(value).__name__}. Make it one string.")
    return str(value)


def _split(name: str) -> str | None:
    split = split_named(name)
    if name.strip() and not split:
        raise ColumnError(f"{name[:30]!r} is not a split. Write train, valid or test.")
    return split
