"""Guided realisation: a target is written at the first place where the model finds it likely.

No token is boosted. A target is tried ahead of the text, and is kept only if all of its tokens and
the end of its last word are likely enough there. That bar sinks as the target grows overdue, but
has a floor: a phrase is rather left out than jammed in.
"""

from collections.abc import Iterator

import numpy as np

from storyplan.models.base import Request
from storyplan.models.engines import Floats
from storyplan.models.guidance.agenda import Agenda
from storyplan.models.guidance.attempt import Attempt, spellings
from storyplan.models.tokens import Codec

_TRIES = 3
#: A model that copies from its plan will copy the same phrase again.
_SAID_ALREADY = 2.0
_WORD_END = 30.0


class Guide:
    def __init__(self, request: Request, codec: Codec) -> None:
        self.agenda = Agenda(request.targets, request.min_words, request.max_words)
        self._codec, self._strength = codec, request.sampling.guidance
        #: What is to be tried at this place, the best last, and the place's own logits.
        self._attempts: list[Attempt] = []
        self._fork: Floats

    @property
    def trial(self) -> list[int]:
        """The tokens being tried, which the model reads after the text."""
        return self._attempts[-1].tokens if self._attempts else []

    def steer(self, logits: Floats, text: str) -> tuple[list[int], Floats] | None:
        """Tokens to add to `text`, and the logits for one more. None while a trial goes on."""
        if not self._attempts:
            self._fork = logits
            self._attempts = sorted(self._openings(logits, text), key=lambda a: a.margin)[-_TRIES:]
        else:
            attempt = self._attempts[-1]
            attempt.advance(_log_chances(logits), self._ends_word)
            if not attempt.margin > 0:
                self._attempts.pop()
            elif attempt.followers:
                self._attempts = []
                # Not barred outright, in case other rules bar all of the followers.
                logits[attempt.followers] += _WORD_END
                return attempt.tokens, logits
        if self._attempts:
            return None
        self._fork[self._said()] -= _SAID_ALREADY
        return [], self._fork

    def _openings(self, logits: Floats, text: str) -> Iterator[Attempt]:
        if not (offers := list(self.agenda.offers())):
            return
        chances, codec = _log_chances(logits), self._codec
        # No space is needed after a line break or an opening quotation mark.
        befores = [" "] if text[-1:].isalnum() else [" ", "\n"]
        for target, bar in offers:
            words = target.text.split()
            later = [spellings(codec, word, " ") for word in words[1:]]
            for before in befores if words and all(later) else ():
                first = spellings(codec, words[0], before)
                for token in {each[0] for each in first}:
                    cost = min(first[each] for each in first if each[0] == token)
                    if (margin := float(chances[token]) - self._strength * bar) > cost:
                        yield Attempt([first, *later], token, margin)

    def _said(self) -> list[int]:
        """The tokens that would start a phrase again. Names are meant to come back."""
        phrases = (each.text.split() for each in self.agenda.met if each.role == "phrase")
        firsts = (self._codec.encode_text(f" {words[0].lower()}") for words in phrases)
        return [tokens[0] for tokens in firsts if tokens and tokens[0] in self._codec.words]

    def _ends_word(self, pair: list[int]) -> bool:
        return not self._codec.decode(pair)[len(self._codec.decode(pair[:1])) :][:1].isalnum()


def _log_chances(logits: Floats) -> Floats:
    shifted = logits - logits.max()
    return np.asarray(shifted - np.log(np.exp(shifted).sum()))
