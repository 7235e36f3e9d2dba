"""A cast with labelled fields, as a typed list. Other fields, such as an age, are passed over."""

import re
from collections.abc import Iterator, Mapping

from storyplan.csvfile import find_header, read_cells
from storyplan.errors import StoryplanError

_NAME = re.compile(r"(?:full |character )?names?|characters?", re.I)
_GENDER = re.compile(r"pronouns?|gender|sex", re.I)
_DETAIL = re.compile(rf"{_GENDER.pattern}|alias(?:es)?|aka|nicknames?", re.I)
_KEY = re.compile(rf"""^[\s\[{{-]*["']?(?:name|{_DETAIL.pattern})["']?:""", re.I | re.M)
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?", re.I)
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
    number, delimiter, header = find_header(lines, "\t|;,", _known)
    if not _known(header):
        return text
    if not any(map(_NAME.fullmatch, _labels(header))):
        columns = ", ".join(filter(None, _labels(header)))
        raise StoryplanError(f'The cast has the columns {columns}. Call one of them "name".')
    rows = (row for row in read_cells(lines[number:], delimiter) if re.search(r"\w", "".join(row)))
    rows = (row for row in rows if not _TOTAL.fullmatch(next(filter(str.strip, row)).strip()))
    return "\n".join(_line(_labelled(_labels(header), row)) for row in rows)


def _known(cells: list[str]) -> int:
    """How much like a header a row is. A column of names counts most."""
    labels = _labels(cells) if len(cells) > 1 else []
    has_gender = any(map(_GENDER.fullmatch, labels)) and not labels[0].startswith("#")
    return 2 * any(map(_NAME.fullmatch, labels)) + has_gender


def _labels(header: list[str]) -> list[str]:
    return [cell.strip() for cell in header]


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
