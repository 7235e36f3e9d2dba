"""Choosing the stories that a command works on."""

from collections.abc import Iterator

from storyplan.abstraction.levels import cut
from storyplan.corpus.stories import Stories, as_record, entries, no_stories
from storyplan.errors import StoryplanError, log
from storyplan.record import Record


def select(stories: Stories, split: str, limit: int | None, max_words: int = 0) -> Iterator[Record]:
    """Up to `limit` stories, cut to `max_words`. `split` applies to a corpus alone."""
    count = shortened = 0
    for record in map(as_record, entries(stories, split, limit)):
        if not record.story:
            raise StoryplanError(f"The record {record.id or count} has no story.")
        kept = cut(record, max_words)
        count, shortened = count + 1, shortened + (kept is not record)
        yield kept
    if not count:
        raise no_stories(split)
    if shortened:
        log.info("Cut %d of %d stories to %d words (--max-words).", shortened, count, max_words)
