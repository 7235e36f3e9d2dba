"""The writing of one story, from top to bottom.

A script is a generator. It yields wherever it needs a language model and is sent the answer, so
the writer can run many stories through one batch.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, count
from random import Random

from storyplan.cast import disguised, read_cast
from storyplan.chain import STORY
from storyplan.component import blaming
from storyplan.decomposition import Plan
from storyplan.errors import StoryplanError, log
from storyplan.generation.batching import Steps
from storyplan.generation.editor import Editor, Ended, reviewed
from storyplan.generation.edits import GO_ON, INVENT, kept_levels, parsed
from storyplan.generation.filling import DEFAULT_LEVEL, filled, with_cast
from storyplan.generation.guiding import paragraph_targets, story_targets
from storyplan.generation.outline import Outline
from storyplan.generation.words import Words, plan_range
from storyplan.layout import opening, plan_segment
from storyplan.models.base import Request, Sampling
from storyplan.pipeline import Pipeline
from storyplan.placeholders import mend_generated
from storyplan.record import Record
from storyplan.run import Run
from storyplan.segment import End, Segment
from storyplan.sentences import count_words, ends_on_sentence, split_at
from storyplan.targets import Target

#: Is shown each segment as it grows: its text only ever gains at the end.
Listener = Callable[[Segment], None]


@dataclass(eq=False)
class Script:
    pipeline: Pipeline
    draft: Record
    sampling: Sampling
    words: Words | None
    seed: str
    stop_after: str | None = None
    listener: Listener | None = None
    editor: Editor | None = None

    def __post_init__(self) -> None:
        self._chain = self.pipeline.chain
        self._levels = kept_levels(self._chain, self.draft)
        self._segments = opening(self._chain, self.draft.prompt)
        #: Each plan or entry as it was typed or written, which the model may read in disguise.
        self._entries: dict[str, list[str]] = defaultdict(list)
        #: The finished paragraphs of an interleaved plan, with placeholders still in.
        self._kept = [each.strip() for each in self.draft.kept_paragraphs]
        if len(self._kept) > self._outline().given:
            raise StoryplanError("The record has more `kept_paragraphs` than events. Remove some.")
        if filler := self.pipeline.filler:
            kept = self.draft.replace(levels=self._levels, stages=self._chain.names)
            self.draft = self.draft.replace(cast=with_cast(kept, filler).cast)
        elif self.draft.cast:
            raise StoryplanError(
                f"A cast needs an entity level to take its names, and {self._chain} has none. "
                f"Add {DEFAULT_LEVEL} to the stages, or put the names in the prompt."
            )
        self._cast = read_cast(self.draft.cast)

    def steps(self) -> Steps[Record]:
        try:
            return (yield from self._story())
        except Ended:
            return self._record()

    def _story(self) -> Steps[Record]:
        chain = self._chain
        for plan in chain.plans:
            self._plan_by_plugin(plan)
            text = yield from self._plan(plan, self._levels.get(plan.name))
            self._set_plan(self._levels, plan.name, text)
            if plan.name == self.stop_after:
                return self._record()
        for plan in chain.interleaved:
            self._plan_by_plugin(plan)
            if plan.name == self.stop_after and self._is_written(plan.name):
                return self._record()
        paragraphs = yield from self._text()
        if self.stop_after not in (None, chain.text_level):
            return self._record()
        text = "".join(paragraphs)
        if chain.entity:
            self._levels[chain.entity.name] = text
        breaks = list(accumulate(map(len, paragraphs[:-1]))) if chain.interleaved else []
        if self.editor and chain.entity:
            self.editor.keep(self._record().replace(breaks=breaks))
        record = self._record() if self.stop_after else self._finished(text)
        return record.replace(breaks=breaks)

    def _text(self) -> Steps[list[str]]:
        """The paragraphs of the realized text, with placeholders still in."""
        chain, realizer = self._chain, self.pipeline.realizer
        if chain.text_level in self._levels:
            text = self._levels[chain.text_level]
            unedited = self.draft.was_written(chain.text_level, text)
            return split_at(text, self.draft.breaks if unedited else [])
        if isinstance(realizer, Run):
            return (yield from self._paragraphs(realizer))
        if not all(self._is_written(plan.name) for plan in chain.interleaved):
            # A model plans each event after the paragraph before it, so it has to draft those.
            listener, self.listener = self.listener, None
            yield from self._paragraphs(self.pipeline.runs[-1])
            self.listener = listener
        with blaming(realizer, self.draft.id):
            text = realizer.realize(self._record(), self._random(chain.text_level)).strip()
        self._show(Segment(chain.text_level, text, prose=True))
        return [text]

    def _paragraphs(self, realizer: Run) -> Steps[list[str]]:
        chain = self._chain
        if not chain.interleaved:
            targets = story_targets(chain, self._segments, self.draft.id)
            return [(yield from self._prose(realizer, None, self.words or Words(), targets)).text]
        with suppress(Ended):
            yield from self._events(realizer)
        if not self._kept:
            raise Ended
        for plan in chain.interleaved:
            self._levels[plan.name] = "\n".join(self._entries[plan.name][: len(self._kept)])
        return [*(each + "\n\n" for each in self._kept[:-1]), self._kept[-1]]

    def _events(self, realizer: Run) -> Steps[None]:
        chain, outline, written = self._chain, self._outline(), 0
        for at in count():
            share = outline.share(at, written)
            for plan in chain.interleaved:
                yield from self._plan(plan, outline.entry(plan.name, at), at, self.words and share)
            if at < len(self._kept):
                segment = Segment(chain.text_level, self._kept[at], prose=True, paragraph=at)
                self._show(segment)
            else:
                asked = paragraph_targets(chain, self._segments, self.draft.id, at, outline.total)
                segment = yield from self._prose(realizer, at, share, asked)
                self._kept.append(segment.text)
                self._save()
            written += count_words(segment.text)
            if outline.ends(at, written, segment.end is End.STOP):
                return
            self._segments.append(replace(segment, text=segment.text + "\n\n", end=End.NEXT))

    def _plan(
        self, plan: Plan, text: str | None, paragraph: int | None = None, words: Words | None = None
    ) -> Steps[str]:
        """Add a plan, or one entry of it, to the layout. The model writes it if `text` is None."""
        blank = plan_segment(plan, "", paragraph)
        draw = partial(self._drawn, plan, blank, words or self.words)
        if text is None:
            text = yield from draw(0)
        if self.editor and (paragraph or 0) >= len(self._kept):
            text = yield from reviewed(
                self.editor,
                replace(blank, text=text),
                draw=draw if isinstance(self.pipeline.planners[plan.name], Run) else None,
                parse=partial(parsed, plan, chain=self._chain, story_id=""),
                save=self._save,
            )
        self._entries[plan.name].append(text)
        self._segments.append(replace(blank, text=disguised(text, self._cast)))
        self._show(replace(blank, text=text))
        return text

    def _drawn(self, plan: Plan, blank: Segment, words: Words | None, redraws: int) -> Steps[str]:
        planner = self.pipeline.planners[plan.name]
        if not isinstance(planner, Run):
            raise StoryplanError(f"{planner.name!r} planned nothing for one of the paragraphs.")
        request = self._request(blank, *plan_range(plan, words))
        seed = request.seed + "/again" * redraws
        answer = yield planner, replace(request, one_line=plan.one_line, seed=seed)
        with blaming(plan, self.draft.id):
            return plan.repair(answer.text)

    def _prose(
        self,
        realizer: Run,
        paragraph: int | None,
        words: Words,
        targets: Sequence[Target],
        *,
        one_line: bool = False,
    ) -> Steps[Segment]:
        blank = Segment(self._chain.text_level, prose=True, paragraph=paragraph)
        request = self._request(blank, max(words.least, 1), words.most)
        targets = targets if self.sampling.guidance else ()
        request = replace(request, one_line=one_line, targets=targets)
        if self.listener:
            request = replace(request, on_text=lambda text: self._show(replace(blank, text=text)))
        answer = yield realizer, request
        self._show(answer)
        if answer.end is End.CUT and not ends_on_sentence(answer.text):
            log.warning("No sentence ended within %d words, so the text was cut there.", words.most)
        return replace(answer, text=mend_generated(answer.text)) if self._chain.entity else answer

    def _plan_by_plugin(self, plan: Plan) -> None:
        planner = self.pipeline.planners[plan.name]
        if plan.name not in self._levels and not isinstance(planner, Run):
            with blaming(planner, self.draft.id):
                text = planner.plan(self._record(), self._random(plan.name))
                self._levels[plan.name] = text.strip()

    def _finished(self, text: str) -> Record:
        record = self._record()
        if filler := self.pipeline.filler:
            record = filled(record, text, filler, self._random("mentions"))
            text = record.story or ""
            self._show(Segment(STORY, text, prose=True))
        if self.words and not self.words.least <= count_words(text) <= self.words.most:
            log.warning("A story has %d words, outside the range given.", count_words(text))
        return record.replace(story=text)

    def _record(self) -> Record:
        """The draft with its levels so far, and with nothing left of an earlier story."""
        names = [name for name in self._chain.names if name in self._levels]
        record = self.draft.with_levels({name: self._levels[name] for name in names})
        return record.replace(
            stages=self._chain.names,
            story=None,
            mentions=[],
            breaks=[],
            cut=False,
            kept_paragraphs=[],
        )

    def _save(self, *pending: Segment) -> None:
        """Hand the editor a draft with all so far, and with the plan that it is looking at."""
        if not self.editor:
            return
        outline, levels = self._outline(), self._record().levels
        for each in pending:
            if each.paragraph is None:
                self._set_plan(levels, each.level, each.text)
        for name in (plan.name for plan in self._chain.interleaved):
            if entries := self._entries[name] + [e.text for e in pending if e.level == name]:
                levels[name] = "\n".join(entries + outline.after(name, len(entries)))
        self.editor.keep(self._record().with_levels(levels).replace(kept_paragraphs=[*self._kept]))

    def _set_plan(self, levels: dict[str, str], name: str, text: str) -> None:
        if text != levels.get(name, text):  # The editor has made the text stale.
            levels.pop(self._chain.text_level, None)
        levels[name] = text

    def _outline(self) -> Outline:
        names = (plan.name for plan in self._chain.interleaved if plan.name in self._levels)
        return Outline({name: self._levels[name] for name in names}, self.words)

    def _is_written(self, level: str) -> bool:
        return {INVENT, GO_ON}.isdisjoint(self._levels.get(level, INVENT).split("\n"))

    def _request(self, blank: Segment, least: int, most: int) -> Request:
        # A stream for each segment: stopping after a level and going on gives the same story.
        seed = f"{self.seed}/{blank.level}/{blank.paragraph}"
        sampling = self.sampling if blank.prose else self.sampling.for_plans()
        return Request(self, tuple(self._segments), blank, sampling, seed, most, least)

    def _random(self, purpose: str) -> Random:
        return Random(f"{self.seed}/{purpose}")

    def _show(self, segment: Segment) -> None:
        if self.listener and (segment.text or not segment.prose):
            self.listener(segment)
