"""What the masked language model expects an entity to be called.

The speller learnt from too few stories to know that one swims in a lake and not in a car.
"""

from collections.abc import Sequence
from functools import cache, cached_property

import torch
from torch import Tensor

from storyplan import restore
from storyplan_plugins.filler.encoder import Scene, scene_of, shared_encoder
from storyplan_plugins.filler.english import ARTICLES, head_noun, name_words
from storyplan_plugins.filler.profiles import POSSESSIVE, Profile
from storyplan_plugins.filler.reading import Reading
from storyplan_plugins.filler.writing.parts import Part

_SUGGESTED = 16
#: A word passes for a name if it is among this many likeliest ones in such a sentence.
_LIKELIEST = 1400
_FIRST_NAMES = "My name is ent0 Johnson, and this is my friend ent0 Miller."
_SURNAMES = '"Good morning, Mr. ent0," said the clerk to Mrs. ent0.'
_PLACES = "We travelled from ent0 to ent0, and lived in ent0 for a year."


class Suggester:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._fits: dict[tuple[str, bool], Tensor] = {}

    def suggestions(self, part: Part, profile: Profile) -> list[str]:
        """Of the words that the filler has seen in mentions, those that fit the part best."""
        if profile.named == "person":
            return []
        seen = {word.strip() for word in self._reading.network.units["word"]}
        if profile.named:
            phrases = sorted(word for word in seen if word.istitle())
        else:
            phrases = sorted(f"the {word}" for word in seen if word.islower())
        best = self.fit(part, profile, phrases).argsort(descending=True, stable=True)
        return [phrases[at] for at in best[:_SUGGESTED].tolist()]

    def fit(self, part: Part, profile: Profile, phrases: Sequence[str]) -> Tensor:
        """(phrases,): the log-probability of each one's head word, over all the part's places."""
        key = part.entity, bool(profile.named)
        if key not in self._fits:
            scene = scene_of(self._reading.text) if profile.named else self._with_articles
            self._fits[key] = _expected(scene, part.entity)
        heads = [self._reading.encoder.pieces(head_noun(phrase)) for phrase in phrases]
        fits = self._fits[key][[pieces[0] if pieces else 0 for pieces in heads]]
        # A word in several pieces can't be judged by its first.
        return fits.where(
            torch.tensor([len(each) == 1 for each in heads]), self._fits[key].median()
        )

    @cached_property
    def _with_articles(self) -> Scene:
        blanks = zip(self._reading.blanks, self._reading.cases, strict=True)
        words = [
            "the"
            if case >= POSSESSIVE
            else f"{'the ' * (each.before not in ARTICLES)}{each.entity}"
            for each, case in blanks
        ]
        return scene_of(restore(self._reading.text, words))


def looks_like_name(words: str, profile: Profile) -> bool:
    """Whether the language model knows each word as a name, and not just as a word."""
    names = [word for word in words.split() if word in name_words(words)]
    if profile.named == "person":
        kinds = [_FIRST_NAMES] * (words.split()[0] in names) + [_SURNAMES]
    else:
        kinds = [_PLACES]
    pieces = map(shared_encoder().pieces, names)
    return len(names) <= len(kinds) and all(
        len(each) == 1 and each[0] in _likeliest(kind)
        for each, kind in zip(pieces, kinds, strict=False)
    )


@cache
def _likeliest(sentence: str) -> set[int]:
    return set(_expected(scene_of(sentence), "ent0").topk(_LIKELIEST).indices.tolist())


def _expected(scene: Scene, entity: str) -> Tensor:
    own = [at for at, blank in enumerate(scene.blanks) if blank.entity == entity]
    return shared_encoder().expected(scene.states[own])
