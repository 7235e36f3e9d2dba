"""The writing of one story, from top to bottom.

A script is a generator. It yields wherever it needs a language model and is sent the answer, so
the writer can run many stories through one batch.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, count
from random import Random
from textwrap import shorten

from storyplan.cast import disguised, read_cast
from storyplan.chain import STORY
from storyplan.component import blaming
from storyplan.decomposition import Plan
from storyplan.errors import StoryplanError, log
from storyplan.generation.asking import Asker, Listener, Refused
from storyplan.generation.batching import Steps
from storyplan.generation.editor import Editor, Ended, reviewed
from storyplan.generation.edits import parsed
from storyplan.generation.filling import filled
from storyplan.generation.manuscript import Manuscript
from storyplan.generation.words import Words
from storyplan.layout import opening, plan_segment
from storyplan.models.base import Sampling
from storyplan.pipeline import Pipeline
from storyplan.record import Record
from storyplan.run import Run
from storyplan.segment import End, Segment
from storyplan.sentences import count_words, split_at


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
        chain = self._chain = self.pipeline.chain
        self._manuscript = Manuscript(self.pipeline, self.draft, self.words)
        self._cast = read_cast(self._manuscript.draft.cast)
        context = opening(chain, self.draft.prompt)
        self._asker = Asker(chain, self.draft.id, context, self.sampling, self.seed, self.listener)

    def steps(self) -> Steps[Record | Refused]:
        """A refusal is returned, since raising it would end the whole batch."""
        try:
            return (yield from self._story())
        except Ended:
            return self._manuscript.record()
        except Refused as refusal:
            story = filter(None, ["Story", self.draft.id, f"({shorten(self.draft.prompt, 60)!r})"])
            return Refused(f"{' '.join(story)}: {refusal}")

    def _story(self) -> Steps[Record]:
        chain, manuscript = self._chain, self._manuscript
        for plan in chain.plans:
            self._plan_by_plugin(plan)
            text = yield from self._plan(plan, manuscript.levels.get(plan.name))
            manuscript.set_plan(plan.name, text)
            if plan.name == self.stop_after:
                return manuscript.record()
        for plan in chain.interleaved:
            self._plan_by_plugin(plan)
            if plan.name == self.stop_after and manuscript.is_written(plan.name):
                return manuscript.record()
        paragraphs = yield from self._text()
        if self.stop_after not in (None, chain.text_level):
            return manuscript.record()
        text = "".join(paragraphs)
        if chain.entity:
            manuscript.levels[chain.entity.name] = text
        breaks = list(accumulate(map(len, paragraphs[:-1]))) if chain.interleaved else []
        if self.editor and chain.entity:
            self.editor.keep(manuscript.record().replace(breaks=breaks))
        record = manuscript.record() if self.stop_after else self._finished(text)
        return record.replace(breaks=breaks)

    def _text(self) -> Steps[list[str]]:
        """The paragraphs of the realized text, with placeholders still in."""
        chain, manuscript, realizer = self._chain, self._manuscript, self.pipeline.realizer
        if (text := manuscript.levels.get(chain.text_level)) is not None:
            unedited = self.draft.was_written(chain.text_level, text)
            return split_at(text, self.draft.breaks if unedited else [])
        if isinstance(realizer, Run):
            return (yield from self._paragraphs(realizer))
        if not all(manuscript.is_written(plan.name) for plan in chain.interleaved):
            # A model plans each event after the paragraph before it, so it has to draft those.
            self._asker.listener = None
            yield from self._paragraphs(self.pipeline.runs[-1])
            self._asker.listener = self.listener
        with blaming(realizer, self.draft.id):
            text = realizer.realize(manuscript.record(), self._random(chain.text_level)).strip()
        self._asker.show(Segment(chain.text_level, text, prose=True))
        return [text]

    def _paragraphs(self, realizer: Run) -> Steps[list[str]]:
        asker, paragraphs = self._asker, self._manuscript.paragraphs
        if not self._chain.interleaved:
            story = yield from asker.prose(realizer, None, self.words or Words(), asker.targets())
            return [story.text]
        with suppress(Ended):
            yield from self._events(realizer)
        if not paragraphs:
            raise Ended
        self._manuscript.end_events()
        return [*(each + "\n\n" for each in paragraphs[:-1]), paragraphs[-1]]

    def _events(self, realizer: Run) -> Steps[None]:
        chain, asker, paragraphs = self._chain, self._asker, self._manuscript.paragraphs
        outline, written = self._manuscript.outline(), 0
        for at in count():
            share = outline.share(at, written)
            for plan in chain.interleaved:
                yield from self._plan(plan, outline.entry(plan.name, at), at, self.words and share)
            if at < len(paragraphs):
                segment = Segment(chain.text_level, paragraphs[at], prose=True, paragraph=at)
                asker.show(segment)
            else:
                targets = asker.targets(at, outline.total)
                segment = yield from asker.prose(realizer, at, share, targets)
                paragraphs.append(segment.text)
                self._save()
            written += count_words(segment.text)
            if outline.ends(at, written, segment.end is End.STOP):
                return
            asker.context.append(replace(segment, text=segment.text + "\n\n", end=End.NEXT))

    def _plan(
        self, plan: Plan, text: str | None, paragraph: int | None = None, words: Words | None = None
    ) -> Steps[str]:
        """Add a plan, or one entry of it, to the layout. The model writes it if `text` is None."""
        blank, planner = plan_segment(plan, "", paragraph), self.pipeline.planners[plan.name]
        draw = None
        if isinstance(planner, Run):
            draw = partial(self._asker.plan, planner, plan, blank, words or self.words)
            text = (yield from draw(0)) if text is None else text
        elif text is None:
            raise StoryplanError(f"{planner.name!r} planned nothing for one of the paragraphs.")
        if self.editor and (paragraph or 0) >= len(self._manuscript.paragraphs):
            parse = partial(parsed, plan, chain=self._chain, story_id="")
            offer = replace(blank, text=text)
            text = yield from reviewed(self.editor, offer, draw=draw, parse=parse, save=self._save)
        self._manuscript.entries.append(entry := replace(blank, text=text))
        self._asker.context.append(replace(blank, text=disguised(text, self._cast)))
        self._asker.show(entry)
        return text

    def _plan_by_plugin(self, plan: Plan) -> None:
        manuscript, planner = self._manuscript, self.pipeline.planners[plan.name]
        if plan.name not in manuscript.levels and not isinstance(planner, Run):
            with blaming(planner, self.draft.id):
                text = planner.plan(manuscript.record(), self._random(plan.name))
                manuscript.set_plan(plan.name, text.strip())

    def _finished(self, text: str) -> Record:
        record = self._manuscript.record()
        if filler := self.pipeline.filler:
            record = filled(record, text, filler, self._random("mentions"))
            if record.cast and not record.mentions:
                log.warning(
                    "A story has no placeholder, so the cast is not in it. Try another seed."
                )
            text = record.story or ""
            self._asker.show(Segment(STORY, text, prose=True))
        if self.words and not self.words.least <= count_words(text) <= self.words.most:
            log.warning("A story has %d words, outside the range given.", count_words(text))
        return record.replace(story=text)

    def _save(self, pending: Segment | None = None, has_slip: bool = False) -> None:
        if self.editor:
            self.editor.keep(self._manuscript.snapshot(pending, has_slip))

    def _random(self, purpose: str) -> Random:
        return Random(f"{self.seed}/{purpose}")
