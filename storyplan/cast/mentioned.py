"""The cast that a finished story has, going by its mentions."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

from storyplan.cast import read_cast, write_cast
from storyplan.cast.character import Character
from storyplan.cast.lists import pronoun_in
from storyplan.errors import StoryplanError
from storyplan.record import Mention

_UNNAMED = {"he": "the man", "she": "the woman"}


def mentioned_cast(mentions: Iterable[Mention]) -> list[Character]:
    words = defaultdict[str, Counter[str]](Counter)
    for mention in mentions:
        words[mention.entity][mention.text.removesuffix("'s").removesuffix("’s")] += 1
    cast: list[Character] = []
    for entity, counts in words.items():
        ranked = [word for word, _ in counts.most_common()]
        pronoun = next(filter(None, map(pronoun_in, ranked)), None)
        names = [word for word in ranked if not pronoun_in(word)]
        name = names[0] if names else _UNNAMED.get(pronoun or "", "")
        # "Ada and Bram" is no name that a cast can hold, and nor is one that is taken.
        with suppress(StoryplanError):
            more = [*cast, Character(name, pronoun, entity=entity)]
            cast = more if read_cast(write_cast(more)) == more else cast
    return cast
