"""The characters that a story is to have: `Mira Holt (she, the keeper), Tomas (he)`."""

import re
from collections.abc import Iterable, Sequence

from storyplan.cast.character import Character
from storyplan.cast.lists import read_list
from storyplan.cast.tables import as_list
from storyplan.errors import StoryplanError

__all__ = ["Character", "disguised", "read_cast", "write_cast"]

#: In lower case, these are far likelier to be verbs.
_ALSO_VERBS = {"will", "may"}


def read_cast(text: str) -> list[Character]:
    """From a typed list, a table with a header, YAML or JSON."""
    cast = read_list(as_list(text.replace("*", "")))  # Markdown's bold and italics.
    seen: set[str] = set()
    for each in cast:
        own = {name.lower(): name for name in (*each.names, each.entity) if name}
        if shared := own.keys() & seen:
            raise StoryplanError(f"Two of the cast share {own[min(shared)]!r}. Rename one.")
        seen |= own.keys()
    return cast


def write_cast(cast: Iterable[Character]) -> str:
    return "\n".join(map(str, cast))


def disguised(text: str, cast: Sequence[Character]) -> str:
    """`text` with placeholders for the names of the characters that have one."""
    entities = {name: each.entity for each in cast if each.entity for name in each.names}
    if not entities:
        return text
    if any(map(str.islower, text.splitlines())):  # As key phrases are.
        entities |= {n.lower(): e for n, e in entities.items() if n.lower() not in _ALSO_VERBS}
    names = "|".join(map(re.escape, sorted(entities, key=len, reverse=True)))
    return re.sub(rf"(?<![\w\\])(?:{names})(?!\w)", lambda match: entities[match[0]], text)
