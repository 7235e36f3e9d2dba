"""Which of a text's targets are still to come, and how pressing each is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from storyplan.models.base import Request
from storyplan.targets import Target, find_target

#: The log-probability that a target must have to be written: at once, and after its pace.
_CALM, _PRESSED = -2.5, -6.0
#: A verb that is left out puts the text out of step with all later frames.
_VERB_PRESSED = -7.5
#: Each target that waits before another raises the other's bar by this.
_QUEUE_STEP = 0.5
#: After this many times its pace, a phrase may get a sentence of its own.
_OVERDUE = 1.5
_OFFERED, _WATCHED = 5, 12
#: In words. The pace is the time that a paragraph's phrase may take. A long queue drops a phrase
#: that is later by `_PATIENCE`.
_PACE, _PATIENCE = 20, 40
#: A frame is a few words long, so a text that is this late has gone past the verb.
_VERB_PACE, _VERB_PATIENCE = 3, 16
#: In characters: more than any target spans.
_LOOK_BACK = 160
_WORD = re.compile(r"\S+")


class Offer(NamedTuple):
    target: Target
    bar: float
    is_overdue: bool = False


class Agenda:
    """Phrases may overtake each other. Verbs keep their order, and their arguments are optional."""

    def __init__(self, request: Request) -> None:
        self._request, self._pending = request, list(request.targets)
        self.met: list[Target] = []
        self._read = self._words = 0
        #: The word counts at the last target, and at the first ending that was refused since.
        self._moved = 0
        self._refused: int | None = None
        self._before_word: tuple[list[Target], list[Target], int, int | None]

    def read(self, text: str) -> None:
        """Take in the end of `text`, which has grown."""
        for word in _WORD.finditer(text, self._read) if self._request.targets else ():
            start = word.start()
            self._words += not start or text[start - 1].isspace()
            if start and text[start - 1 : start + 1].isalpha():  # "key" has grown to "keyboard".
                self._pending, self.met, self._moved, self._refused = self._before_word
            self._before_word = [*self._pending], [*self.met], self._moved, self._refused
            self._tick_off(text[max(0, word.end() - _LOOK_BACK) : word.end()], len(word[0]))
            self._read = word.end()

    def offers(self) -> Iterator[Offer]:
        """The targets that may come next, each with its bar."""
        lateness = self._waited / self._pace() if self._refused is None else _OVERDUE
        lateness, offered, step = max(lateness, behind := self._behind()), _OFFERED, _QUEUE_STEP
        if behind >= _OVERDUE:  # Order matters less than getting the rest in.
            offered, step = _WATCHED, _QUEUE_STEP / 4
        bar, verb_bar = (
            _CALM + min(1, lateness) * (low - _CALM) for low in (_PRESSED, _VERB_PRESSED)
        )
        is_overdue, verbs = lateness >= _OVERDUE, 0
        for place, target in enumerate(self._pending[:offered]):
            verbs += target.role == "verb"
            if target.role == "phrase":
                yield Offer(target, bar + place * step, is_overdue)
            elif verbs <= 1:
                yield Offer(
                    target, verb_bar if target.role == "verb" else _CALM + place * _QUEUE_STEP
                )

    def verbs(self) -> list[Target]:
        """The verb that is due, and the next few."""
        return [each for each in self._pending[:_WATCHED] if each.role == "verb"]

    def premature(self) -> list[Target]:
        """The verbs that the text would reach by skipping the one that is due."""
        verbs = self.verbs()
        return [each for each in verbs[1:] if not find_target(each, verbs[0].text)]

    def refuses_end(self) -> bool:
        """Asked when the model wants to end. It gets its way if holding it back brings nothing."""
        if self._is_done:
            return False
        self._refused = self._words if self._refused is None else self._refused
        return self._words - self._refused < _PATIENCE

    @property
    def words_since_done(self) -> int:
        return self._waited if self._is_done else 0

    @property
    def _is_done(self) -> bool:
        return all(target.role == "argument" for target in self._pending)

    @property
    def _waited(self) -> int:
        return self._words - self._moved

    def _behind(self) -> float:
        """How many phrases a whole story lags by. All are due half-way to its limit."""
        request = self._request
        if request.blank.paragraph is not None or any(t.role != "phrase" for t in request.targets):
            return 0
        due = len(request.targets) * self._words / max(request.min_words, request.max_words / 2)
        return due - (len(request.targets) - len(self._pending))

    def _pace(self) -> float:
        """The words that the next target may take, so that the rest still fit."""
        request, parts = self._request, 2 * len(self._pending) + 1
        pace = (request.max_words - self._moved) / parts
        if any(target.role != "phrase" for target in self._pending[:1]):
            pace = min(pace, _VERB_PACE)
        elif request.blank.paragraph is not None:
            pace = min(pace, _PACE)
        return max(1, pace, (request.min_words - self._moved) / parts)

    def _tick_off(self, tail: str, new: int) -> None:
        """Targets count if they end in the last `new` characters of `tail`."""
        roles, verbs = set(), 0
        for target in self._pending[:_WATCHED]:
            verbs += target.role == "verb"
            is_early = target.role != "phrase" and verbs > 1 + 2 * self._waited // _VERB_PATIENCE
            if target.role in roles or is_early:
                continue
            if any(end > len(tail) - new for _, end in find_target(target, tail)):
                roles.add(target.role)
                self.met.append(target)
                self._close(target)
        if self._pending:
            patience = _PATIENCE if self._pending[0].role == "phrase" else _VERB_PATIENCE
            if len(self._pending) > _OFFERED and self._waited > self._pace() + patience:
                first = next((t for t in self._pending if t.role != "argument"), self._pending[0])
                refused = self._refused
                self._close(first)
                self._refused = refused

    def _close(self, target: Target) -> None:
        """A verb takes the frames before it along."""
        at = self._pending.index(target)
        before = [t for t in self._pending[:at] if target.role != "verb" or t.role == "phrase"]
        self._pending = before + self._pending[at + 1 :]
        self._moved, self._refused = self._words, None
