"""What has been written so far, as the next mention sees it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from storyplan_plugins.filler.blanks import Blank
from storyplan_plugins.filler.english import name_words, shorter_forms, uncapitalised
from storyplan_plugins.pronouns import FORMS, SUBJECT

#: Each entity remembers this many distinct mentions, so the cost of a mention is bounded.
_REMEMBERED, MOST_TARGETS = 6, 12
_SUBJECTS = ("", *FORMS)
#: How many values each of `Past.facts` takes, and each number of a `Target`.
FACTS = [8, *[len(_SUBJECTS)] * 4, len(_SUBJECTS) + 2, 2, 2, 2]
TARGET_FACTS = [5, 6, _REMEMBERED, 2]


class Target(NamedTuple):
    """An earlier mention, or a shorter form of one, that the pointer can choose."""

    text: str
    form: int
    uses: int
    age: int
    is_name: bool


class Past(NamedTuple):
    facts: tuple[int, ...]
    #: The entity's latest mention that is no pronoun.
    anchor: str
    targets: list[Target]


@dataclass
class _Entity:
    mentions: int = 0
    #: The latest comes last.
    phrases: dict[str, int] = field(default_factory=dict)
    #: The latest pronoun: of any kind, outside speech, and in the third person.
    pronoun: str = ""
    narrated: str = ""
    third: str = ""
    last: str = ""


class History:
    def __init__(self) -> None:
        self._entities: dict[str, _Entity] = defaultdict(_Entity)
        self._narrated = Counter[str]()
        self._latest = ("", "")

    def before(self, blank: Blank) -> Past:
        own = self._entities[blank.entity]
        recent = [*reversed(own.phrases)]
        targets: dict[str, Target] = {}
        for form, age, text in sorted(
            (form, age, text)
            for age, phrase in enumerate(recent)
            for form, text in [(0, phrase), *shorter_forms(phrase)]
        ):
            uses = min(own.phrases.get(text, 0).bit_length(), 5)
            targets.setdefault(text, Target(text, form, uses, age, bool(name_words(text))))
        rival = self._latest[1] if self._latest[0] != blank.entity else ""
        last = SUBJECT.get(own.last.lower(), "")
        facts = (
            min(own.mentions.bit_length(), 7),
            *map(_SUBJECTS.index, (own.pronoun, own.narrated, own.third, rival)),
            _SUBJECTS.index(last) if last or not own.last else 8 + bool(name_words(own.last)),
            any(map(name_words, recent)),
            self._narrated["i"] > 0,
            self._narrated["you"] > 0,
        )
        return Past(facts, next(iter(recent), ""), [*targets.values()][:MOST_TARGETS])

    def add(self, blank: Blank, mention: str) -> None:
        own = self._entities[blank.entity]
        own.mentions, own.last = own.mentions + 1, uncapitalised(mention)
        if subject := SUBJECT.get(mention.lower()):
            own.pronoun, self._latest = subject, (blank.entity, subject)
            if subject in ("he", "she", "they", "it"):
                own.third = subject
            if blank.quotation < 0:
                own.narrated = subject
                self._narrated[subject] += 1
        else:
            own.phrases[own.last] = own.phrases.pop(own.last, 0) + 1
            if len(own.phrases) > _REMEMBERED:
                del own.phrases[next(iter(own.phrases))]


def pasts(blanks: list[Blank], mentions: list[str]) -> list[Past]:
    """What each mention of a finished story saw."""
    history, found = History(), []
    for blank, mention in zip(blanks, mentions, strict=True):
        found.append(history.before(blank))
        history.add(blank, mention)
    return found
