"""Whether a phrase fits its sentence, as the model judges when it can't see the plan.

With the plan in view, the model copies a phrase into any sentence: "He was dull gray house".
"""

from dataclasses import replace

import numpy as np

from storyplan.models.engines import Engine, Floats
from storyplan.models.sampling import log_chances
from storyplan.models.tokens import Codec
from storyplan.segment import End, Segment
from storyplan.sentences import count_words, sentence_spans

#: Nearly any phrase can open a sentence after one of these.
_LEADS = ("", "The", "A", "I", "He")
#: In nats: how much less likely than after its best lead a phrase may be.
_TOLERANCE = 1.0
#: Against a sentence that ends with the phrase that it opened with.
_FRAGMENT = 3.0
_SENTENCE_WORDS = 12


class Fluency:
    def __init__(self, engine: Engine, codec: Codec, blank: Segment) -> None:
        self._engine, self._codec, self._blank = engine, codec, replace(blank, end=End.CUT)
        self._leads: dict[str, tuple[float, str]] = {}

    def fits(self, phrase: str, text: str) -> bool:
        """`phrase` is as it would be added to `text`, with any space before it."""
        before = _sentence_before(phrase, text)
        here = self._log_chance(before, phrase if before else phrase.lstrip())
        return here >= self._best(phrase.strip())[0] - _TOLERANCE

    def after(self, phrase: str, text: str) -> Floats | None:
        """Logits for the next token. A model that copies ends a sentence with no verb."""
        before = _sentence_before(phrase, text)
        if (logits := self._engine.read(self._tokens((before + phrase).lstrip()), 1)) is None:
            return None
        following = logits[0].copy()
        if count_words(before) <= 1:
            following[self._codec.full_stops] -= _FRAGMENT
        return np.asarray(following)

    def lead(self, phrase: str) -> str:
        """The word, if any, after which the phrase best opens a sentence."""
        return self._best(phrase)[1]

    def _best(self, phrase: str) -> tuple[float, str]:
        if (key := phrase.lower()) not in self._leads:
            capital = phrase[:1].upper() + phrase[1:]
            self._leads[key] = max(
                (self._log_chance(lead, f" {phrase}" if lead else capital), lead) for lead in _LEADS
            )
        return self._leads[key]

    def _log_chance(self, before: str, phrase: str) -> float:
        start, whole = self._tokens(before), self._tokens(before + phrase)
        wanted = whole[len(start) :]
        if not wanted or (logits := self._engine.read(whole[:-1], len(wanted))) is None:
            return 0
        return float(log_chances(logits)[np.arange(len(wanted)), wanted].sum())

    def _tokens(self, text: str) -> list[int]:
        return self._codec.encode([replace(self._blank, text=text)]).tokens


def _sentence_before(phrase: str, text: str) -> str:
    starts = (start for start, _ in sentence_spans(text + phrase) if start <= len(text) + 1)
    return " ".join(text[max(starts, default=0) :].split()[-_SENTENCE_WORDS:])
