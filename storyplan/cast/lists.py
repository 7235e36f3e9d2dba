"""A cast as people type it: names parted by commas or lines, each with its details after it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from storyplan.cast.character import Character
from storyplan.errors import StoryplanError
from storyplan.sentences import without_bullet

_PRONOUNS = {
    **dict.fromkeys(("he", "him", "his", "male"), "he"),
    **dict.fromkeys(("she", "her", "hers", "female"), "she"),
    **dict.fromkeys(("they", "them", "nonbinary", "non-binary"), "they"),
    **dict.fromkeys(("it", "its"), "it"),
}
_ITEM = re.compile(r"""(\([^()]*\))|[,;:=|\t\[\]"“”]|\s[-–—]\s|\band\s|\b(aka|a\.k\.a\.)\s""")
_NAME = re.compile(r"(?=.*[^\W\d])\w[\w\u0300-\u036f .'’&-]{0,79}")
_PLACEHOLDER = re.compile(r"ent\d+", re.I)
_AKA = ("aka", "a.k.a.")
#: A comment, a rule or a title.
_NO_ONE = re.compile(r"#.*|[\W_]*|(?:the )?(?:cast|characters|names?):?\s*", re.I)
#: A table's row with no header, if its second cell is a pronoun: "Mira, she, the keeper".
_ROW = re.compile(r"[^,;|\t(]+([,;|\t])(?P<second>[^,;|\t]+)\1.*")


def read_list(text: str) -> list[Character]:
    cast: list[Character] = []
    entity = None
    lines = (without_bullet(line) for line in text.splitlines() if not _NO_ONE.fullmatch(line))
    for item, is_detail in (each for line in lines for each in _items(line)):
        if _PLACEHOLDER.fullmatch(item):
            entity = item.lower()
        elif not (pronoun := pronoun_in(item)) and not _NAME.fullmatch(item):
            raise StoryplanError(
                f"{item!r} in the cast is neither a name nor one of he, she, they and it. "
                "Write: Mira Holt (she, the keeper), Tomas (he)."
            )
        elif not (pronoun or is_detail):
            cast.append(Character(item, entity=entity))
            entity = None
        elif not cast:
            raise StoryplanError(f"The cast has {item!r} before any name. Put the name first.")
        elif pronoun:
            cast[-1] = replace(cast[-1], pronoun=cast[-1].pronoun or pronoun)
        else:
            cast[-1] = replace(cast[-1], aliases=(*cast[-1].aliases, item))
    if entity:
        raise StoryplanError(f"The cast has no name after {entity}. Write: {entity} = Mira.")
    return cast


def _items(line: str) -> Iterator[tuple[str, bool]]:
    """Each item, and whether it belongs to the name before it."""
    items, row = _split(line), _ROW.fullmatch(line)
    is_row = bool(row and pronoun_in(row["second"])) and sum(map(bool, map(pronoun_in, items))) == 1
    for before, item in zip(["", *items], items, strict=False):
        if item.startswith("(") and item.endswith(")"):
            yield from ((part, True) for part in _split(item[1:-1]) if part not in _AKA)
        elif item not in _AKA:
            yield item, before in _AKA or (is_row and bool(before))


def _split(text: str) -> list[str]:
    return [" ".join(item.split()) for item in _ITEM.split(text) if item and item.strip()]


def pronoun_in(item: str) -> str | None:
    return _PRONOUNS.get(item.partition("/")[0].strip().lower())
