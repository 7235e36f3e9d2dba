"""Writing one paragraph of a story anew."""

from dataclasses import dataclass

from storyplan.cast import write_cast
from storyplan.cast.mentioned import mentioned_cast
from storyplan.errors import StoryplanError
from storyplan.generation.batching import Steps
from storyplan.generation.edits import INVENT, as_typed
from storyplan.generation.filling import filled
from storyplan.generation.passages import passages_of
from storyplan.generation.script import Script
from storyplan.generation.words import PARAGRAPH_WORDS, Words
from storyplan.placeholders import find_placeholders, restore
from storyplan.record import Record
from storyplan.run import Run
from storyplan.segment import End, Segment
from storyplan.sentences import count_words
from storyplan.targets import match_targets


@dataclass(eq=False)
class Redo(Script):
    """`words` is the new paragraph's length."""

    #: From 0.
    paragraph: int = 0

    def __post_init__(self) -> None:
        chain, old = self.pipeline.chain, self.draft
        if old.story is None or any(level.name not in old.levels for level in chain.levels):
            raise StoryplanError(f"Only a finished {chain} story has a paragraph to redo.")
        # No edit makes another level stale here, since the story that they led to is kept.
        plans = {plan.name: as_typed(plan, old, chain) for plan in chain.all_plans}
        self._old, self.draft = old, old.with_levels(plans)
        self._passages = passages_of(chain, old.replace(levels=old.levels | plans))
        if not 0 <= self.paragraph < len(self._passages):
            raise StoryplanError(
                f"The story has no paragraph {self.paragraph + 1}. Give 1 to {len(self._passages)}."
            )
        super().__post_init__()

    def _text(self) -> Steps[list[str]]:
        if not isinstance(realizer := self.pipeline.realizer, Run):
            raise StoryplanError(f"{realizer.name!r} writes only whole stories, so it can't redo.")
        passages, at = list(self._passages), self.paragraph
        new = yield from (self._event if self._chain.interleaved else self._between)(realizer)
        passages[at] = new.text + passages[at][len(passages[at].rstrip()) :]
        return passages

    def _event(self, realizer: Run) -> Steps[Segment]:
        chain, at, asker = self._chain, self.paragraph, self._asker
        for number, passage in enumerate(self._passages[: at + 1]):
            for plan in chain.interleaved:
                entries = self._manuscript.levels[plan.name].split("\n")
                given = None if entries[number] == INVENT else entries[number]
                entries[number] = yield from self._plan(plan, given, number)
                self._manuscript.levels[plan.name] = "\n".join(entries)
            if number < at:
                asker.context.append(
                    Segment(chain.text_level, passage, prose=True, paragraph=number)
                )
        targets = asker.targets(at, len(self._passages))
        words = self.words or Words(1, PARAGRAPH_WORDS)
        return (yield from asker.prose(realizer, at, words, targets))

    def _between(self, realizer: Run) -> Steps[Segment]:
        """With no event of its own, it takes over the length and the targets of the old one."""
        before, old = "".join(self._passages[: self.paragraph]), self._passages[self.paragraph]
        targets = self._asker.targets()
        places = match_targets(targets, "".join(self._passages))
        held = [
            target
            for target, place in zip(targets, places, strict=True)
            if place and 0 <= place[0] - len(before) < len(old)
        ]
        if before:
            self._asker.context.append(Segment(self._chain.text_level, before, End.CUT, prose=True))
        words = self.words or Words(count_words(old) // 2, 2 * count_words(old) + 20)
        return (yield from self._asker.prose(realizer, None, words, held, one_line=True))

    def _finished(self, text: str) -> Record:
        record, old = self._manuscript.record(), self._old
        if not (filler := self.pipeline.filler):
            return record.replace(story=text)
        known = record.replace(cast=write_cast(mentioned_cast(old.mentions)))
        new = filled(known, text, filler, self._random("mentions")).mentions
        parts = self._passages[: self.paragraph], self._passages[self.paragraph + 1 :]
        before, after = (len(find_placeholders("".join(each))) for each in parts)
        mentions = [
            *old.mentions[:before],
            *new[before : len(new) - after],
            *old.mentions[len(old.mentions) - after :],
        ]
        story = restore(text, [each.text for each in mentions])
        return record.replace(story=story, mentions=mentions)
