"""The decoding loop: stories join and leave the batch as their segments start and end."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from random import Random

import numpy as np

from storyplan.chat.answers import Refusal
from storyplan.errors import StoryplanError
from storyplan.models import length
from storyplan.models.base import Request
from storyplan.models.engines import Engine, Floats
from storyplan.models.guards import Guard, guards_for
from storyplan.models.guidance import Guide
from storyplan.models.sampling import draw
from storyplan.models.tokens import Codec, Focus
from storyplan.models.window import forgotten, visible
from storyplan.segment import End, Segment
from storyplan.sentences import count_words

#: How often a last sentence is drawn again to make it end inside a narrow range of words.
_REDRAWS = 20
#: How often an ending is refused at one place. A greedy model may add a space and end for ever.
_REFUSALS = 100


class Decoder:
    def __init__(
        self, engine: Engine, codec: Codec, context: int, *, is_small: bool = False
    ) -> None:
        self._engine, self._codec, self.context = engine, codec, context
        self._is_small = is_small
        self._open: dict[Request, _Writing] = {}
        self._mask: Floats | None = None

    def with_codec(self, codec: Codec) -> Decoder:
        """The same model, with layouts turned to tokens in another way."""
        return Decoder(self._engine, codec, self.context)

    def generate(self, requests: Sequence[Request]) -> dict[Request, Segment]:
        """Write until a segment is finished. The others keep their place for the next call."""
        self._open = {
            r: self._open.get(r) or _Writing(r, self._codec, self._engine) for r in requests
        }
        finished: dict[Request, Segment] = {}
        while not finished:
            seen = {}
            for request, writing in self._open.items():
                try:
                    seen[request.story] = writing.visible(self.context, self._is_small)
                except StoryplanError as error:  # The other stories may still fit.
                    return {request: Refusal(request.blank.level, reason=str(error))}
            logits = self._masked(self._engine.step(seen))
            for row, (request, writing) in zip(logits, self._open.items(), strict=True):
                if segment := writing.step(row):
                    finished[request] = segment
        return finished

    def _masked(self, logits: Floats) -> Floats:
        if self._mask is None:
            self._mask = np.full(logits.shape[-1], -np.inf, np.float32)
            allowed = [*self._codec.writable, self._codec.next, self._codec.stop]
            self._mask[[token for token in allowed if token < len(self._mask)]] = 0
        return logits + self._mask


class _Writing:
    """One segment, part written."""

    _text: str
    #: The whole sentences, which may have been shown and so can only grow.
    _settled: str
    _tokens: list[int]
    _roles: list[int]
    _guards: list[Guard]
    _guide: Guide

    def __init__(self, request: Request, codec: Codec, engine: Engine) -> None:
        self._request, self._codec, self._engine = request, codec, engine
        self._layout = _open_layout(request)
        self._before = codec.encode(self._layout)
        self._random = Random(request.seed)
        self._redraws, self._refusals = 0, Counter[int]()
        self._marks = [codec.next, codec.stop]
        self._is_list = request.one_line and not request.blank.prose
        is_paragraph = request.one_line and request.blank.prose
        self._ends = self._marks + (codec.line_breaks if is_paragraph else [])
        #: Tokens that the next draw may not take.
        self._barred: list[int] = []
        self._start_from("")

    def visible(self, context: int, is_small: bool) -> tuple[list[int], list[int]]:
        """The tokens in the model's window, and their roles."""
        before, trial = self._before, self._guide.trial
        rows = (
            before.tokens + self._tokens + trial,
            before.roles + self._roles + [Focus.NONE] * len(trial),
        )
        head, skipped = before.head, self._forgotten() if is_small else 0
        tokens, roles = (visible(row[:head] + row[head + skipped :], head, context) for row in rows)
        return tokens, roles

    def _forgotten(self) -> int:
        """Never a plan, nor the event being written. A trial moves nothing, as it may be undone."""
        before, blank = self._before, self._request.blank
        count = forgotten(len(before.tokens) + len(self._tokens) - before.head)
        if blank.paragraph is None:
            return count if blank.prose else 0
        return count and min(count, self._earlier_paragraphs)

    @cached_property
    def _earlier_paragraphs(self) -> int:
        """Their length in tokens."""
        earlier = [each for each in self._layout if each.paragraph != self._request.blank.paragraph]
        return max(0, len(self._codec.encode(earlier).tokens) - self._before.head)

    def step(self, logits: Floats) -> Segment | None:
        """Take the next token, or a whole target. Return the segment if that finishes it."""
        request, codec = self._request, self._codec
        if not (steered := self._guide.steer(logits, self._text)):
            return None
        target, logits = steered
        if target:
            self._extend(target)
        token = self._draw(logits)
        if token in self._ends and self._text and self._refuses_end():
            self._go_on_with_line()
            return None
        if token in self._marks:
            end = End.NEXT if token == codec.next else End.STOP
            return replace(request.blank, text=self._text.rstrip(), end=end)
        self._extend([token])
        if request.one_line and "\n" in self._text:
            return replace(request.blank, text=self._text.partition("\n")[0].rstrip())
        overran = length.overran(request, self._text, len(self._tokens))
        if overran or request.on_text:
            self._settled = max(self._settled, length.settled(self._text), key=len)
        if overran:
            return self._cut_or_redraw()
        if request.on_text:
            request.on_text(self._settled)
        return None

    def _draw(self, logits: Floats) -> int:
        sampling = self._request.sampling
        for guard in self._guards if sampling.loop_penalty else ():
            penalties = guard.penalties()
            logits[list(penalties)] -= sampling.loop_penalty * np.array(list(penalties.values()))
        if self._request.blank.prose:
            logits[self._codec.bars + self._barred] = -np.inf
            self._barred = []
        token = draw(logits, sampling, self._random)
        # Finding sentences is slow, so it waits until the model wants to end.
        if token in self._ends and self._is_too_soon(token):
            logits[self._ends] = -np.inf
            return draw(logits, sampling, self._random)
        return token

    def _is_too_soon(self, end: int) -> bool:
        is_blank_line = end not in self._marks and not self._text
        return not (is_blank_line or length.may_end(self._request, self._text))

    def _refuses_end(self) -> bool:
        self._refusals[place := len(self._text.rstrip())] += 1
        return self._refusals[place] <= _REFUSALS and self._guide.agenda.refuses_end()

    def _go_on_with_line(self) -> None:
        """After a blank line, a model that may not end would start on something else."""
        kept = len(self._tokens)
        while kept and self._codec.decode(self._tokens[kept - 1 : kept]).isspace():
            kept -= 1
        self._restart(self._tokens[:kept])
        self._barred = self._marks + self._codec.line_breaks

    def _cut_or_redraw(self) -> Segment | None:
        if not self._request.blank.prose:
            return length.cut_short(self._request, length.whole_entries(self._text))
        kept = self._settled
        if count_words(kept) >= self._request.min_words or self._redraws >= _REDRAWS:
            return length.cut_short(self._request, kept or self._text)
        # A long run with no sentence end is costly to redraw, and unlikely to mend.
        self._redraws += 1 + count_words(self._text[len(kept) :]) // 10
        self._start_from(kept)
        return None

    def _start_from(self, text: str) -> None:
        self._guide, self._settled = Guide(self._request, self._codec, self._engine), text
        tokens, decode = self._codec.encode_text(text), self._codec.decode
        if text and decode(tokens).lstrip() != text:  # A word model may lack the parts of a word.
            drawn = self._tokens
            count = bisect_left(
                range(len(drawn)), len(text), key=lambda n: len(decode(drawn[:n]).lstrip())
            )
            tokens = drawn[:count]
        self._restart(tokens)

    def _restart(self, tokens: list[int]) -> None:
        self._guards = guards_for(self._request, self._layout, self._before, self._codec)
        self._tokens, self._roles = [], []
        self._extend(tokens)

    def _extend(self, tokens: list[int]) -> None:
        blank, codec = self._request.blank, self._codec
        for token in tokens:
            self._tokens.append(token)
            self._roles.append(codec.role(blank, self._tokens, len(self._tokens)))
            for guard in self._guards:
                guard.add(token)
        # A character of several bytes decodes only once its last token is there.
        text = codec.decode(self._tokens).replace("\ufffd", "")
        # A list may be empty, and then its line break ends it.
        self._text = text.lstrip(" " if self._is_list else None)
        self._guide.agenda.read(self._text)


def _open_layout(request: Request) -> list[Segment]:
    """The context and the blank's header. Prose that was cut goes on under its own header."""
    context, blank = request.context, request.blank
    if context and blank.prose and context[-1].prose and context[-1].end is End.CUT:
        # White space is split otherwise at the end of a string, so the model writes the last.
        return [*context[:-1], replace(context[-1], text=context[-1].text.rstrip() + "\n")]
    return [*context, replace(blank, end=End.CUT)]
