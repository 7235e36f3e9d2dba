"""The stories of one row: a chain's, another system's or the human ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

from storyplan.abstraction.annotated import annotate
from storyplan.abstraction.story import Story
from storyplan.chain import Chain
from storyplan.component import blaming
from storyplan.decomposition import Kind
from storyplan.generation.words import Words
from storyplan.layout import realized_text
from storyplan.record import Record
from storyplan.registry import Plugins
from storyplan.sentences import split_at
from storyplan.shards import Workers
from storyplan.targets import Place, Target, match_targets


class Match(NamedTuple):
    """One of a plan's targets, and where the realized text holds it, if it does."""

    plan: str
    target: Target
    place: Place | None


@dataclass(frozen=True)
class Writing:
    #: One for each compared story. A chain's have the plans that they were written from.
    stories: Sequence[Record]
    #: The human story for each, cut to `words.most`.
    references: Sequence[Record]
    words: Words
    #: As the user gave them, and so the same for every row.
    plugins: Plugins
    #: Reads the training stories anew.
    training: Callable[[], Iterable[Record]]
    #: None unless a chain wrote the stories.
    chain: Chain | None = None
    #: Gives any stories the chain's levels.
    abstract: Callable[[Sequence[Record]], Iterable[Record]] = iter
    workers: Workers = None
    #: Moves the progress on by a story.
    tick: Callable[[], None] = lambda: None

    @property
    def is_human(self) -> bool:
        return self.stories is self.references

    def annotate(
        self, records: Sequence[Record], layers: Sequence[str], annotator: str | None = None
    ) -> Iterator[Story]:
        """The stories with `layers`. The workers do this, and the progress follows it."""
        plugins = copy(self.plugins)
        plugins.annotator = annotator or plugins.annotator
        for each in annotate(records, layers, plugins, workers=self.workers):
            self.tick()
            yield each.story

    def matches(self, record: Record) -> Iterator[Match]:
        """The targets of the record's plans. Each interleaved line must hold in its paragraph."""
        if not self.chain:
            return
        text = realized_text(self.chain, record)
        for plan in self.chain.all_plans:
            level = record.levels[plan.name]
            entries = level.split("\n") if plan.kind is Kind.INTERLEAVED else [level]
            passages = list(zip([0, *record.breaks], split_at(text, record.breaks), strict=True))
            # A whole plan, or a realizer that marks no paragraphs.
            if len(entries) != len(passages):
                passages = [(0, text)] * len(entries)
            for entry, (start, passage) in zip(entries, passages, strict=True):
                with blaming(plan, record.id):
                    targets = plan.targets(entry)
                for target, place in zip(targets, match_targets(targets, passage), strict=True):
                    yield Match(plan.name, target, place and (start + place[0], start + place[1]))
