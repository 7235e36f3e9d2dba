"""Running a chain's abstractors over stories."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from storyplan.abstraction.annotation import Annotation
from storyplan.abstraction.story import Story
from storyplan.chain import Chain, Stages
from storyplan.component import blaming
from storyplan.decomposition import Kind
from storyplan.errors import StoryplanError
from storyplan.record import Mention, Record
from storyplan.registry import Plugins
from storyplan.sentences import shorten


def abstract(
    records: Iterable[Record], stages: Stages, plugins: Plugins | None = None
) -> Iterator[Record]:
    """Each story with the levels of the chain `stages`, streamed."""
    plugins = plugins or Plugins()
    return abstract_chain(records, Chain.parse(stages, plugins), plugins)


def abstract_chain(records: Iterable[Record], chain: Chain, plugins: Plugins) -> Iterator[Record]:
    for record, story in Annotation(chain.needs, plugins).stories(records):
        yield _with_levels(record, story, chain)


def cut(record: Record, max_words: int) -> Record:
    """The record with its story cut at a sentence to `max_words`; 0 keeps it whole."""
    story = shorten(record.story, max_words) if max_words and record.story else record.story
    return record if story == record.story else record.replace(story=story, cut=True)


def _with_levels(record: Record, story: Story, chain: Chain) -> Record:
    if chain.entity:
        with blaming(chain.entity, record.id):
            story.anonymise(chain.entity.entities(story))
    levels = {}
    for level in chain.levels:
        with blaming(level, record.id):
            levels[level.name] = _checked(level.abstract(story), level.kind, story)
    paragraphs = story.paragraphs[:-1] if chain.interleaved else []
    return record.with_levels(levels).replace(
        stages=chain.names,
        mentions=[
            Mention(entity=slot.entity, text=story.text[slot.start : slot.end])
            for slot in story.slots or []
        ],
        breaks=list(accumulate(len(story.show(span)) for span in paragraphs)),
    )


def _checked(level: object, kind: Kind, story: Story) -> str:
    if not isinstance(level, str):
        raise StoryplanError(f"abstract() must return a str, not {type(level).__name__}.")
    if kind is Kind.INTERLEAVED and (lines := level.count("\n") + 1) != len(story.paragraphs):
        raise StoryplanError(
            f"abstract() must return one line for each of the {len(story.paragraphs)} "
            f"story.paragraphs, not {lines}."
        )
    return level
