"""Whether a phrase fits its sentence, as the model judges when it can't see the plan.

With the plan in view, the model copies a phrase into any sentence: "He was dull gray house".
"""

from dataclasses import replace

import numpy as np

from storyplan.models.engines import Engine
from storyplan.models.sampling import log_chances
from storyplan.models.tokens import Codec
from storyplan.segment import End, Segment
from storyplan.sentences import sentence_spans

#: Nearly any phrase can open a sentence after one of these.
_LEADS = ("", "The", "A", "I", "He")
#: In nats: how much less likely than after its best lead a phrase may be.
_TOLERANCE = 1.0
_SENTENCE_WORDS = 12


class Fluency:
    def __init__(self, engine: Engine, codec: Codec, blank: Segment) -> None:
        self._engine, self._codec, self._blank = engine, codec, replace(blank, end=End.CUT)
        self._leads: dict[str, tuple[float, str]] = {}

    def fits(self, phrase: str, text: str) -> bool:
        """`phrase` is as it would be added to `text`, with any space before it."""
        whole = text + phrase
        start = max(
            (start for start, _ in sentence_spans(whole) if start <= len(text) + 1), default=0
        )
        before = " ".join(whole[start : max(start, len(text))].split()[-_SENTENCE_WORDS:])
        here = self._log_chance(before, phrase if before else phrase.lstrip())
        return here >= self._best(phrase.strip())[0] - _TOLERANCE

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
        start, whole = (
            self._codec.encode([replace(self._blank, text=text)]).tokens
            for text in (before, before + phrase)
        )
        wanted = whole[len(start) :]
        if not wanted or (logits := self._engine.read(whole[:-1], len(wanted))) is None:
            return 0
        return float(log_chances(logits)[np.arange(len(wanted)), wanted].sum())
