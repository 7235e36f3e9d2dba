"""Guided realisation: a target is written at the first place where the model finds it likely.

No target is boosted. It is tried ahead of the text, and is kept only if all of its tokens and
the end of its last word are likely enough there, and if it fits the sentence. The bar sinks as the
target grows overdue, but has a floor: a phrase is rather left out than jammed in.
"""

import re
from collections.abc import Iterator

import numpy as np

from storyplan.models.base import Request
from storyplan.models.engines import Engine, Floats
from storyplan.models.guidance.agenda import Agenda, Offer
from storyplan.models.guidance.attempt import Attempt, spellings
from storyplan.models.guidance.fluency import Fluency
from storyplan.models.guidance.topic import Topic
from storyplan.models.sampling import log_chances
from storyplan.models.tokens import Codec
from storyplan.sentences import ends_on_sentence

_TRIES = 3
#: A model that copies from its plan will copy the same phrase again, or run ahead to a later verb.
_OUT_OF_TURN = 2.5
#: As good as a ban, but it leaves a way out if other rules bar all else.
_FIRM = 30.0
#: How much lower the bar is for an overdue phrase that gets a sentence of its own.
_OWN_SENTENCE = 2.0
#: For each word after the last target. A text that has done its job only rambles.
_LEAN_TO_END = 0.1
#: For a word of the prompt, in a plan that lacks it.
_ON_TOPIC = 2.5
#: In characters: enough to tell whether a sentence has just ended.
_TAIL = 20
#: As in `"Run!" said Tomas`.
_MAY_GO_ON = re.compile(r"""(?:[!?]["”'’]|\.\.|…)\W*\Z""")
#: A verb's first token may be one of these: "He" of "Heard".
_OPEN_SUBJECTS = {"a", "an", "he", "her", "i", "it", "she", "the", "we"}


class Guide:
    def __init__(self, request: Request, codec: Codec, engine: Engine) -> None:
        self.agenda = Agenda(request)
        self._codec, self._strength = codec, request.sampling.guidance
        self._fluency = Fluency(engine, codec, request.blank)
        self._topic = Topic(request, codec)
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
            attempt.advance(log_chances(logits), self._codec.ends_word)
            if attempt.margin > 0 and not attempt.followers:
                return None
            self._attempts.pop()
            if attempt.margin > 0 and self._fits(attempt, text):
                self._attempts = []
                return attempt.tokens, self._following(attempt, logits, text)
        if self._attempts:
            return None
        self._fork[self._out_of_turn()] -= _OUT_OF_TURN
        self._fork[self._without_subject(text)] -= _FIRM
        self._fork[self._topic.tokens(text)] += _ON_TOPIC * self._strength
        self._fork[[self._codec.next, self._codec.stop]] += (
            _LEAN_TO_END * self.agenda.words_since_done
        )
        return [], self._fork

    def _openings(self, logits: Floats, text: str) -> Iterator[Attempt]:
        if not (offers := list(self.agenda.offers())):
            return
        chances, codec = log_chances(logits), self._codec
        # No space is needed after a line break or an opening quotation mark.
        befores = [" "] if text[-1:].isalnum() else [" ", "\n"]
        for doubted, words, bar in self._wordings(offers, text):
            later = [spellings(codec, word, " ") for word in words[1:]]
            for before in befores if words and all(later) else ():
                first = spellings(codec, words[0], before)
                for token in {each[0] for each in first}:
                    cost = min(first[each] for each in first if each[0] == token)
                    if (margin := float(chances[token]) - self._strength * bar) > cost:
                        yield Attempt([first, *later], token, margin, doubted=doubted)

    def _wordings(self, offers: list[Offer], text: str) -> Iterator[tuple[bool, list[str], float]]:
        """Whether their fit is in doubt, the words to try, and their bar."""
        for target, bar, is_overdue in offers:
            if target.role == "verb" and _is_between_sentences(text):
                continue
            words = target.text.split()
            # A single word that the model finds likely is seldom out of place.
            is_phrase = target.role == "phrase" and len(words) > 1
            yield is_phrase, words, bar
            if is_phrase and is_overdue and ends_on_sentence(text):
                yield False, [*self._fluency.lead(target.text).split(), *words], bar - _OWN_SENTENCE

    def _fits(self, attempt: Attempt, text: str) -> bool:
        if not attempt.doubted or self._fluency.fits(self._codec.decode(attempt.tokens), text):
            return True
        # Or the model would write it there all the same.
        self._fork[attempt.tokens[0]] -= _FIRM
        return False

    def _following(self, attempt: Attempt, logits: Floats, text: str) -> Floats:
        phrase = self._codec.decode(attempt.tokens)
        if len(phrase.split()) > 1 and (free := self._fluency.after(phrase, text)) is not None:
            logits = np.where(np.isfinite(logits), free, logits)
        logits[attempt.followers] += _FIRM
        return logits

    def _out_of_turn(self) -> list[int]:
        """The first tokens of used phrases and later verbs. Names are meant to come back."""
        said = [each for each in self.agenda.met if each.role == "phrase"]
        words = (each.text.lower().partition(" ")[0] for each in said + self.agenda.premature())
        firsts = (self._codec.encode_text(f" {word}") for word in words)
        return [tokens[0] for tokens in firsts if tokens and tokens[0] in self._codec.words]

    def _without_subject(self, text: str) -> list[int]:
        """A model that copies its plan puts the verb first, as a frame does: "Took the key"."""
        if not ((verbs := self.agenda.verbs()[:2]) and _is_between_sentences(text)):
            return []
        ways = (spellings(self._codec, verb.text, before) for verb in verbs for before in " \n")
        firsts = {tokens[0] for way in ways for tokens in way}
        return [token for token in firsts if self._codec.plain.get(token) not in _OPEN_SUBJECTS]


def _is_between_sentences(text: str) -> bool:
    tail = text[-_TAIL:]
    return tail[-1:] in "\n" or (ends_on_sentence(tail) and not _MAY_GO_ON.search(tail))
