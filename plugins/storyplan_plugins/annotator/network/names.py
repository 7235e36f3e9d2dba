"""A name found in one place is a name throughout the story."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from storyplan_plugins.annotator.network.mentions import Mention
from storyplan_plugins.pronouns import SUBJECT

_LONGEST = 4


def with_repeated_names(words: Sequence[str], mentions: list[Mention]) -> list[Mention]:
    """Otherwise one missed mention would give away a name that a placeholder hides."""
    names = [each for each in mentions if each.kind == "name"]
    covered = {at for each in names for at in range(each.start, each.end)}
    # "Will" and "Hope" may be plain words where they open a sentence.
    plain = {word for word in words if word.islower()} | SUBJECT.keys()
    known: dict[tuple[str, ...], Counter[tuple[int, str]]] = defaultdict(Counter)
    for each in names:
        text = tuple(words[each.start : each.end])
        if all(word[0].isupper() for word in text) and not plain >= {*map(str.lower, text)}:
            known[text][each.head - each.start, each.label] += 1
    by_head = {each.head: each for each in mentions}
    for start, word in enumerate(words):
        for end in range(start + _LONGEST, start, -1) if word[0].isupper() else ():
            text = tuple(words[start:end])
            if text in known and len(text) == end - start and covered.isdisjoint(range(start, end)):
                (head, label), _ = known[text].most_common(1)[0]
                by_head[start + head] = Mention(start, end, start + head, "name", label)
                covered.update(range(start, end))
    by_span = {each[:2]: each for each in sorted(by_head.values(), key=lambda m: m.kind == "name")}
    return sorted(by_span.values(), key=lambda mention: mention.head)
