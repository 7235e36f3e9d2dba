"""A cast with labelled fields, as a typed list. Other fields, such as an age, are passed over."""

import csv
import re
from collections.abc import Iterator, Mapping

from storyplan.errors import StoryplanError

_NAME = re.compile(r"(?:full |character )?names?|characters?", re.I)
_DETAIL = re.compile(r"pronouns?|gender|sex|alias(?:es)?|aka|nicknames?", re.I)
_KEY = re.compile(rf"""^[\s\[{{-]*["']?(?:name|{_DETAIL.pattern})["']?:""", re.I | re.M)
_INITIALS = {"f": "she", "m": "he"}


def as_list(text: str) -> str:
    """A text with no labels is left as it is."""
    if _KEY.search(text):
        import yaml

        # YAML would keep only the last of several blocks that each start with "name:".
        blocks = re.split(r"(?im)^(?=name:)", text)
        try:
            return "\n".join(_entries([yaml.load(each, yaml.BaseLoader) or [] for each in blocks]))
        except yaml.YAMLError as error:
            raise StoryplanError(f"The cast is not valid YAML: {error}") from error
    lines = text.splitlines(keepends=True)
    for at, line in enumerate(lines):
        for separator in "\t|;,":
            header = [cell.strip(' "*\r\n') for cell in line.split(separator)]
            if len(header) > 1 and any(map(_NAME.fullmatch, header)):
                rows = csv.reader(lines[at + 1 :], delimiter=separator, skipinitialspace=True)
                filled = (row for row in rows if re.search(r"\w", "".join(row)))
                return "\n".join(_line(_labelled(header, row)) for row in filled)
    return text


def _labelled(header: list[str], row: list[str]) -> dict[str, str]:
    """Cells beyond the header go with its last column, as unquoted aliases would."""
    last = len(header) - 1
    return dict(zip(header, [*row[:last], ", ".join(row[last:])], strict=False))


def _entries(data: object) -> Iterator[str]:
    if isinstance(data, list):
        yield from (line for each in data for line in _entries(each))
    elif not isinstance(data, dict):
        yield str(data)
    elif any(_NAME.fullmatch(key) and isinstance(data[key], str) for key in data):
        yield _line(data)
    else:
        for key, value in data.items():
            if key.lower() in ("cast", "characters"):
                yield from _entries(value)
            else:
                yield _line({**(value if isinstance(value, dict) else {"aka": value}), "name": key})


def _line(fields: Mapping[str, object]) -> str:
    name = next((str(value).strip() for key, value in fields.items() if _NAME.fullmatch(key)), "")
    if not name:
        raise StoryplanError(f"One of the cast has no name: {fields}.")
    values = (value for key, value in fields.items() if _DETAIL.fullmatch(key))
    lists = (each if isinstance(each, list) else [each] for each in values)
    details = (str(detail).strip() for each in lists for detail in each)
    line = f"{name} ({', '.join(_INITIALS.get(each.lower(), each) for each in details)})"
    return " ".join(line.split())
