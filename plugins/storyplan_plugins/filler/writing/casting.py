"""Which placeholder each of the user's characters gets."""

from collections.abc import Sequence

import torch
from torch import Tensor

from storyplan import Character, find_placeholders, log, sentence_spans
from storyplan_plugins.filler.english import has_word, title_of
from storyplan_plugins.filler.profiles import PROFILES, Profile
from storyplan_plugins.filler.reading import Reading
from storyplan_plugins.filler.writing.parts import Part
from storyplan_plugins.pronouns import TITLES

#: A name from the prompt is left out rather than given to a part that fits it less than this.
_LEAST_FIT = 0.1


def cast_parts(
    reading: Reading, parts: Sequence[Part], cast: Sequence[Character], required: int
) -> dict[str, Character]:
    """In the cast's order, each takes the largest free part that suits it."""
    players = {each.entity: each for each in cast if each.entity}
    sentences = [reading.text[start:end] for start, end in sentence_spans(reading.text)]
    # One whom the text names already has less need of a part.
    for at, character in sorted(enumerate(cast), key=lambda e: _is_in(reading.text, e[1])):
        if not character.entity:
            suits = _suits(reading, character)
            others = {*find_placeholders(" ".join(s for s in sentences if _is_in(s, character)))}
            fits = [(float(p.chances @ suits), p) for p in parts if p.entity not in others]
            least = 0 if at < required else _LEAST_FIT
            free = [
                (fit, part) for fit, part in fits if part.entity not in players and fit >= least
            ]
            if free:
                best = max(free, key=lambda each: each[0] ** 2 * len(each[1].blanks))[1]
                players[best.entity] = character
    used = {players[part.entity] for part in parts if part.entity in players}
    for character in cast[:required]:
        if character not in used and not _is_in(reading.text, character):
            log.warning("The text has no placeholder for %s.", character.name)
    return players


def pronoun_of(reading: Reading, character: Character) -> str:
    """The one that was given, or else the one that the name suggests."""
    if pronoun := character.pronoun or TITLES.get(title_of(character.name)):
        return pronoun
    chances = reading.profiles_of([character.name])[0]
    return max(("he", "she"), key=lambda each: float(chances @ has_pronoun(each)))


def has_pronoun(*pronouns: str) -> Tensor:
    return torch.tensor([float(each.pronoun in pronouns) for each in PROFILES])


def _is_in(text: str, character: Character) -> bool:
    return any(has_word(text, name) for name in character.names)


def _suits(reading: Reading, character: Character) -> Tensor:
    """(profiles,): how well a part of each kind would do, from 0 to 1."""
    pronoun = pronoun_of(reading, character)
    # Where the text shows "he" and "she", only one of them will do.
    either = {"he", "she"} <= reading.setting.hidden.pronouns or pronoun == "they"

    def fit(profile: Profile) -> float:
        if pronoun == "it":
            return float(profile.named == "thing")
        is_own = profile.pronoun in (("he", "she") if either else (pronoun,))
        if is_own or profile == Profile("", "person"):
            return 1.0 if profile.named else 0.8
        return 0.2 if profile.pronoun == "i" and profile.named else 0.0

    return torch.tensor([fit(each) for each in PROFILES])
