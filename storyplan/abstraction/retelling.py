"""Placeholders for a text about a story, such as its summary."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from operator import eq

from storyplan.placeholders import Slot

#: How far around a mention the two texts are compared, and how much of that shows a copied passage.
_CONTEXT, _COPIED = 60, 10
#: Capitalised in the middle of a sentence: "Will" is not "will".
_PROPER = re.compile(r"(?<=[a-z,;] )[A-Z]\w*")
_NAME = re.compile(r"\b[A-Z]\w{2,}\b(?!\.)")
#: These have a capital only for opening a sentence or a title.
_COMMON = re.compile(
    r"(?:The|An?|This|That|These|Those|My|Our|Your?|His|Her|Its?|Their|We|He|She|They|Him|Them)\b"
)


def carried_over(text: str, story: str, slots: Sequence[Slot]) -> list[Slot]:
    """Where `text` uses the words of a story's mentions, and for which entities.

    Words that stand for several entities go to the passage that they were copied from, else to
    the entity named last, else to the one that they stand for most.
    """
    by_words = _by_words(story, slots)
    if not by_words:
        return []
    choices = "|".join(map(re.escape, sorted(by_words, key=len, reverse=True)))
    found: list[Slot] = []
    latest: dict[str, int] = {}
    for match in re.finditer(rf"(?<![\\\w])(?:{choices})(?![\\\w])", text):
        candidates = by_words[match[0]]
        copied, source = max((_shared(text, match.span(), story, s), s) for s in candidates)
        counts = Counter(slot.entity for slot in candidates)
        usual = max(counts, key=lambda entity: (latest.get(entity, -1), counts[entity]))
        found.append(Slot(*match.span(), source.entity if copied >= _COPIED else usual))
        latest[found[-1].entity] = match.start()
    return found


def _by_words(story: str, slots: Sequence[Slot]) -> dict[str, list[Slot]]:
    """Each mention under its words, in either case unless a name, and under its names' parts."""
    whole, parts = defaultdict(list), defaultdict(list)
    proper = set(_PROPER.findall(story))
    for slot in slots:
        words = story[slot.start : slot.end]
        whole[words].append(slot)
        if words[0].islower() or _COMMON.match(words):
            whole[words[0].swapcase() + words[1:]].append(slot)
        for name in _NAME.findall(words):
            if (name in proper or words.istitle()) and not _COMMON.match(name):
                parts[name].append(slot)
    return parts | whole


def _shared(text: str, span: tuple[int, int], story: str, slot: Slot) -> int:
    before = (text[: span[0]][-_CONTEXT:], story[max(slot.start - _CONTEXT, 0) : slot.start])
    after = (text[span[1] : span[1] + _CONTEXT], story[slot.end : slot.end + _CONTEXT])
    sides = (map(eq, *map(reversed, before), strict=False), map(eq, *after, strict=False))
    return sum(sum(takewhile(bool, side)) for side in sides)
