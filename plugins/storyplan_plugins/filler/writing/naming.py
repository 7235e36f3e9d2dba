"""What each entity is called. Two models propose, and these rules choose."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import torch

from storyplan import Character, StoryplanError, quotations
from storyplan_plugins.filler.english import (
    DETERMINERS,
    INDEFINITE,
    head_noun,
    is_plural,
    name_words,
    shorter_forms,
    title_of,
    uncapitalised,
)
from storyplan_plugins.filler.history import History
from storyplan_plugins.filler.profiles import PROFILES, Profile
from storyplan_plugins.filler.reading import Reading
from storyplan_plugins.filler.writing.casting import has_pronoun, pronoun_of
from storyplan_plugins.filler.writing.parts import Part
from storyplan_plugins.filler.writing.suggesting import Suggester, looks_like_name
from storyplan_plugins.pronouns import SUBJECT

_NAME = re.compile(r"(?:the |(?:Mr|Mrs|Ms|Dr)\. )?[A-Z][a-z]{2,11}(?: [A-Z][a-z]{2,11})?")
_PHRASE = re.compile(r"(?:the|an?|my|some) (?:[a-z]{3,} )?[a-z]{3,}")
_DRAWS, _ROUNDS, _TEMPERATURE = 48, 30, 0.8
#: The rounds in which a name must be one that the encoder knows as such.
_STRICT_ROUNDS = 3
#: How much the context counts. For a person it would only ever choose the commonest names.
_FIT = {"": 2.0, "thing": 1.5, "person": 0.3}


@dataclass(frozen=True)
class Entity:
    profile: Profile
    #: Empty for one that is only ever "I", "we" or "you".
    introduction: str
    later: tuple[str, ...]


class Namer:
    def __init__(self, reading: Reading, cast: Sequence[Character], random: Random) -> None:
        self._reading, self._random = reading, random
        self._suggester = Suggester(reading)
        self._generator = torch.Generator().manual_seed(random.getrandbits(63))
        self._cast_words = Counter(
            word for each in cast for word in set().union(*map(name_words, each.names))
        )
        #: Words that already call someone: in the cast, in the text, or invented.
        self._taken = {word.lower() for each in cast for n in each.names for word in n.split()}
        self._taken |= {word.lower() for word in re.findall(r"\b[A-Z][a-z]+", reading.text)}
        edges = [0, *(edge for span in quotations(reading.text) for edge in span), None]
        narration = (reading.text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
        self._has_narrator = any(re.search(r"\bI\b", part) for part in narration)

    def known(self, character: Character) -> Entity:
        pronoun = pronoun_of(self._reading, character)
        short = [text for _, text in shorter_forms(character.name) if self._cast_words[text] == 1]
        # "New York" has no short form, and "Mrs. Holt" keeps her title.
        is_whole = pronoun == "it" or title_of(character.name)
        later = (short[0] if short and not is_whole else character.name, *character.aliases)
        profile = Profile(pronoun, "thing" if pronoun == "it" else "person")
        return Entity(profile, uncapitalised(character.name), tuple(map(uncapitalised, later)))

    def invented(self, part: Part) -> Entity:
        same_words = self._reading.setting.hidden.same_words
        weights = part.chances**2.5 * torch.tensor([_is_sound(p, same_words) for p in PROFILES])
        (profile,) = self._random.choices(PROFILES, (weights + 1e-30).tolist())
        if profile.pronoun in ("i", "we", "you") and not profile.named:
            return Entity(profile, "", ())
        for round_ in range(_ROUNDS):
            if words := self._drawn(part, profile, round_):
                break
            if round_ >= _STRICT_ROUNDS and not profile.named:  # There are more names than nouns.
                profile = profile._replace(named="person" if profile.pronoun else "thing")
        else:
            raise StoryplanError("It found no unused name. Fill the text in shorter parts.")
        self._taken |= _calling_words(words)
        if profile.named:
            short = [text for _, text in shorter_forms(words) if profile.named == "person"]
            return Entity(profile, words, (*short[:1],) if words.istitle() and short else (words,))
        first, *_, head = words.split()
        return Entity(profile, words, (words if first == "my" else f"the {head}",))

    def _drawn(self, part: Part, profile: Profile, round_: int) -> str | None:
        reading, first = self._reading, part.blanks[0]
        past = History().before(reading.blanks[first])
        state = reading.choices([first], [past], PROFILES.index(profile)).states
        speller = reading.network.spellers[reading.setting.vocabulary]
        drawn = speller.draw(state, _DRAWS, _TEMPERATURE + round_ / 25, self._generator)
        drawn += [] if round_ else self._suggester.suggestions(part, profile)
        strict = round_ < _STRICT_ROUNDS
        sound = [
            words
            for words in map(uncapitalised, drawn)
            if (
                self._is_name(words, part, profile, strict)
                if profile.named
                else self._is_phrase(words, part, profile)
            )
            and self._taken.isdisjoint(_calling_words(words))
        ]
        if not sound:
            return None
        chances = reading.profiles_of(sound)
        own = chances[:, PROFILES.index(profile)]
        if profile.pronoun in ("he", "she"):
            other = "she" if profile.pronoun == "he" else "he"
            own = own * (chances @ has_pronoun(profile.pronoun) > 2 * chances @ has_pronoun(other))
        scores = 2 * own.log() + _FIT[profile.named] * self._suggester.fit(part, profile, sound)
        return self._random.choices(sound, scores.softmax(0).tolist())[0] if own.any() else None

    def _is_name(self, words: str, part: Part, profile: Profile, strict: bool) -> bool:
        names, are_many = name_words(words), profile.pronoun == "they" or part.number > 0
        pieces = (len(self._reading.encoder.pieces(name)) for name in names)
        return bool(
            _NAME.fullmatch(words)
            and names
            and not any(name.lower() in SUBJECT or name.lower() in DETERMINERS for name in names)
            and (looks_like_name(words, profile) if strict else max(pieces) <= 3)
            and (is_plural(words) or not (strict and are_many))
        )

    def _is_phrase(self, words: str, part: Part, profile: Profile) -> bool:
        if not _PHRASE.fullmatch(words):
            return False
        first, *rest = words.split()
        plural = is_plural(words)
        wanted = profile.pronoun == "they" if profile.pronoun else part.number > 0
        return (
            len(self._reading.encoder.pieces(words)) == 1 + len(set(rest))
            and len(set(rest)) == len(rest)
            and (plural == wanted or not (profile.pronoun or part.number))
            and (first != "my" or self._has_narrator)
            and (first not in INDEFINITE or first == _article(rest[0], plural))
        )


def _is_sound(profile: Profile, same_words: bool) -> bool:
    """A level of names has nothing else, and a he or a she is a person."""
    is_odd = profile.named == ("person" if profile.pronoun == "it" else "thing")
    return not (is_odd and profile.pronoun in ("he", "she", "it")) and (
        bool(profile.named) or not same_words
    )


def _calling_words(words: str) -> set[str]:
    return {name.lower() for name in name_words(words)} or {head_noun(words)}


def _article(word: str, plural: bool) -> str:
    return "some" if plural else "an" if word[0] in "aeiou" else "a"
