"""What is written of one story so far, and the record that says so."""

from storyplan.errors import StoryplanError
from storyplan.generation.edits import GO_ON, INVENT, kept_levels
from storyplan.generation.filling import DEFAULT_LEVEL, with_cast
from storyplan.generation.outline import Outline
from storyplan.generation.words import Words
from storyplan.pipeline import Pipeline
from storyplan.record import Record
from storyplan.segment import Segment


class Manuscript:
    def __init__(self, pipeline: Pipeline, draft: Record, words: Words | None) -> None:
        self._chain, self._words = pipeline.chain, words
        self.levels = kept_levels(self._chain, draft)
        #: Each plan or entry as it was typed or written, which the model may read in disguise.
        self.entries: list[Segment] = []
        #: The finished paragraphs of an interleaved plan, with placeholders still in.
        self.paragraphs = [each.strip() for each in draft.kept_paragraphs]
        if len(self.paragraphs) > self.outline().given:
            raise StoryplanError("The record has more `kept_paragraphs` than events. Remove some.")
        if filler := pipeline.filler:
            kept = draft.replace(levels=self.levels, stages=self._chain.names)
            draft = draft.replace(cast=with_cast(kept, filler).cast)
        elif draft.cast:
            raise StoryplanError(
                f"A cast needs an entity level to take its names, and {self._chain} has none. "
                f"Add {DEFAULT_LEVEL} to the stages, or put the names in the prompt."
            )
        self.draft = draft

    def outline(self) -> Outline:
        names = (plan.name for plan in self._chain.interleaved if plan.name in self.levels)
        return Outline({name: self.levels[name] for name in names}, self._words)

    def is_written(self, level: str) -> bool:
        return {INVENT, GO_ON}.isdisjoint(self.levels.get(level, INVENT).split("\n"))

    def set_plan(self, name: str, text: str) -> None:
        self.levels = self._with_plan(name, text)

    def end_events(self) -> None:
        """Leave each interleaved plan the entries that got their paragraph."""
        self.levels |= self._interleaved(self.entries, len(self.paragraphs))

    def record(self) -> Record:
        """The draft with its levels so far, and with nothing left of an earlier story."""
        return self._record(self.levels)

    def snapshot(self, pending: Segment | None = None, has_slip: bool = False) -> Record:
        """A draft to go on from, with the paragraphs and with a plan that is under review."""
        levels, entries = self.levels, self.entries
        if pending and pending.paragraph is None:
            levels = self._with_plan(pending.level, pending.text)
        elif pending:
            entries = [*entries, pending]
        record = self._record(levels | self._interleaved(entries))
        if pending and has_slip:  # A level with no checksum is parsed when it is read again.
            del record.checksums[pending.level]
        return record.replace(kept_paragraphs=[*self.paragraphs])

    def _with_plan(self, name: str, text: str) -> dict[str, str]:
        levels = self.levels | {name: text}
        if text != self.levels.get(name, text):  # The editor has made the text stale.
            levels.pop(self._chain.text_level, None)
        return levels

    def _interleaved(self, entries: list[Segment], most: int | None = None) -> dict[str, str]:
        """The plans that `entries` have begun, each going on as the outline does."""
        outline, levels = self.outline(), {}
        for name in (plan.name for plan in self._chain.interleaved):
            if lines := [each.text for each in entries if each.level == name]:
                levels[name] = "\n".join([*lines, *outline.after(name, len(lines))][:most])
        return levels

    def _record(self, levels: dict[str, str]) -> Record:
        names = self._chain.names
        record = self.draft.with_levels({name: levels[name] for name in names if name in levels})
        return record.replace(
            stages=names, story=None, mentions=[], breaks=[], cut=False, kept_paragraphs=[]
        )
