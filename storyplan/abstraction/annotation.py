"""Giving stories the layers that are asked for, each from one annotator and at most once."""

from collections.abc import Iterable, Iterator, Set
from graphlib import TopologicalSorter
from importlib.metadata import version
from typing import NamedTuple

from storyplan.abstraction.annotator import Annotator
from storyplan.abstraction.foreign import SpacyPipeline
from storyplan.abstraction.layers import groups
from storyplan.abstraction.story import Story
from storyplan.cache import Cache, source_checksum
from storyplan.component import blaming
from storyplan.errors import StoryplanError, log, unknown
from storyplan.record import Record
from storyplan.registry import Plugins

_BATCH_CHARACTERS = 100_000
#: In `doc.user_data`: the layers that a cached doc carries.
_DONE = "storyplan.layers"


class Step(NamedTuple):
    annotator: Annotator
    layers: Set[str]


class Annotation:
    def __init__(self, needs: Iterable[str], plugins: Plugins) -> None:
        chosen = _chosen(set(needs), plugins)
        self._steps = _in_working_order(chosen)
        self.annotators = [annotator for annotator, _ in self._steps]
        self._warned: set[str] = set()
        self._cache = Cache("annotations")
        # The order of preference says which annotator sets a layer that several offer.
        parts = [(each.fingerprint(), each.model_dump_json()) for each, _ in chosen]
        cached = parts and all(fingerprint for fingerprint, _ in parts)
        self._key = [parts, version("spacy"), source_checksum(groups)] if cached else None

    def identity(self) -> list[str | None]:
        return [annotator.fingerprint() for annotator in self.annotators]

    def stories(self, records: Iterable[Record]) -> Iterator[tuple[Record, Story]]:
        """Each record with its annotated story, streamed."""
        batch: list[tuple[Record, Story]] = []
        characters = 0
        for record in records:
            story = Story(record.story or "", record.prompt)
            self._check(story.text, record.id)
            batch.append((record, story))
            characters += len(story.text)
            # Only annotators gain from a batch; with none, a record is done once it is read.
            if characters >= _BATCH_CHARACTERS or not self._steps:
                yield from self._annotated(batch)
                batch, characters = [], 0
        yield from self._annotated(batch)

    def _check(self, text: str, story_id: str) -> None:
        for annotator in self.annotators:
            with blaming(annotator, story_id):
                warning = annotator.check(text)
            if warning and warning not in self._warned:
                self._warned.add(warning)
                log.warning("Story %s: %s", story_id, warning)

    def _annotated(self, batch: list[tuple[Record, Story]]) -> list[tuple[Record, Story]]:
        stories = [story for _, story in batch]
        done = {story: self._recall(story) for story in stories}
        changed: dict[Story, None] = {}
        for annotator, layers in self._steps:
            lacking: dict[frozenset[str], list[Story]] = {}
            for story in stories:
                lacking.setdefault(frozenset(layers - done[story]), []).append(story)
            lacking.pop(frozenset(), None)
            for missing, group in lacking.items():
                with blaming(annotator, ""):
                    annotator.annotate([story.doc for story in group], missing)
                changed |= dict.fromkeys(group)
        for story in changed:
            self._remember(story, done[story].union(*(layers for _, layers in self._steps)))
        return batch

    def _recall(self, story: Story) -> set[str]:
        """Give the story its cached doc, if it has one, and return that doc's layers."""
        if not (saved := self._key and self._cache.get([self._key, story.text])):
            return set()
        story.unpack(saved)
        return set(story.doc.user_data.pop(_DONE))

    def _remember(self, story: Story, layers: Set[str]) -> None:
        if self._key:
            story.doc.user_data[_DONE] = sorted(layers)
            self._cache.put([self._key, story.text], story.pack())
            del story.doc.user_data[_DONE]


def _chosen(needs: set[str], plugins: Plugins) -> list[Step]:
    """The user's annotator first, then any given options, then the most capable."""
    annotators = [plugins.get(Annotator, name) for name in plugins.names(Annotator)]
    annotators.sort(key=lambda each: (-len(each.offers() & needs), plugins.is_bundled(each.name)))
    annotators.sort(key=lambda each: each.name not in plugins.configured)
    if preferred := _preferred(plugins) if needs else None:
        annotators = [preferred, *(each for each in annotators if each != preferred)]
    steps = [Step(each, set()) for each in annotators]
    waiting, met = sorted(needs), set()
    for layer in waiting:
        step = next((step for step in steps if layer in step.annotator.offers()), None)
        if step is None:
            offered = {layer for each in annotators for layer in each.offers()}
            raise unknown("annotation layer", layer, offered)
        if layer not in met:
            met.add(layer)
            steps[steps.index(step)] = step._replace(layers=step.layers | {layer})
            waiting += step.annotator.needs
    if plugins.annotator and not (needs and steps[0].layers):
        log.warning("--annotator %s does nothing: it has no layer needed here.", plugins.annotator)
    return [step for step in steps if step.layers]


def _preferred(plugins: Plugins) -> Annotator | None:
    if plugins.annotator in plugins.names(Annotator):
        annotator = plugins.get(Annotator, plugins.annotator)
        if not annotator.offers():
            raise StoryplanError(
                f"The annotator {annotator.name} has nothing to run until its options are set. "
                "`storyplan plugins` lists them; add --set, or choose another --annotator."
            )
        return annotator
    return SpacyPipeline(pipeline=plugins.annotator) if plugins.annotator else None


def _in_working_order(steps: list[Step]) -> list[Step]:
    sources = {layer: number for number, step in enumerate(steps) for layer in step.layers}
    after = {
        number: {sources[need] for need in step.annotator.needs} - {number}
        for number, step in enumerate(steps)
    }
    return [steps[number] for number in TopologicalSorter(after).static_order()]
