"""Trying a target at one place in the text, token by token."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from storyplan.inflection import forms
from storyplan.models.engines import Floats
from storyplan.models.tokens import Codec

#: Each way to write a word, with what it costs in nats beyond its tokens' own.
Spellings = Mapping[tuple[int, ...], float]

#: Another form of a word may be another word: "leave" for "left".
_INFLECTED = 2.0
#: Longer phrases are less likely wherever they stand.
_ALLOWED_PER_WORD = 0.7
_FOLLOWERS = 40


@lru_cache(maxsize=1 << 14)
def spellings(codec: Codec, word: str, before: str) -> Spellings:
    """The word's forms after `before`, which is a space or a line break."""
    costs = dict.fromkeys(forms(word), _INFLECTED)
    costs |= dict.fromkeys([word, word.lower(), word[:1].upper() + word[1:]], 0.0)
    # Some tokenizers spell a word otherwise when it is a text's first.
    lead = "a" + before.strip(" ")
    skipped = len(codec.encode_text(lead))
    spelt = {tuple(codec.encode_text(f"a{before}{form}")[skipped:]): c for form, c in costs.items()}
    return {tokens: cost for tokens, cost in spelt.items() if tokens}


class Attempt:
    """Follows the likeliest spelling, for as long as the whole stays above its bar."""

    def __init__(
        self, words: Sequence[Spellings], first: int, margin: float, *, doubted: bool
    ) -> None:
        self.doubted = doubted
        self._words = list(words)
        self._spelt: tuple[int, ...] = (first,)
        self.tokens = [first]
        #: How far the log-probability so far lies above the bar.
        self.margin = margin
        #: Once the target is whole, the tokens that may follow it.
        self.followers: list[int] = []

    def advance(self, chances: Floats, ends_word: Callable[[list[int]], bool]) -> None:
        """Take the best next step, given the log-probabilities after `tokens`."""
        word, later, size = self._words[0], self._words[1:], len(self._spelt)
        inside = {each[size] for each in word if each[:size] == self._spelt and each[size:]}
        token = max(inside, key=chances.__getitem__, default=None)
        staying = -np.inf if token is None else float(chances[token])
        if self._spelt in word:
            if later:
                best = max(later[0], key=lambda each: chances[each[0]] - later[0][each])
                onward, leaving = [best[0]], float(chances[best[0]])
            else:
                likely = np.argpartition(-chances, min(_FOLLOWERS, len(chances) - 1))[:_FOLLOWERS]
                onward = [int(each) for each in likely if ends_word([self.tokens[-1], int(each)])]
                leaving = float(np.logaddexp.reduce(chances[onward]))
            if token is None or leaving >= staying:
                self.margin += leaving - word[self._spelt]
                if later:
                    self._words, self._spelt = later, (onward[0],)
                    self.tokens += onward
                    self.margin += _ALLOWED_PER_WORD
                else:
                    self.followers = onward
                return
        assert token is not None
        self._spelt += (token,)
        self.tokens.append(token)
        self.margin += staying
