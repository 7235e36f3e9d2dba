"""Choosing the stories that a command works on."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from storyplan.abstraction.levels import cut
from storyplan.corpus import Corpus
from storyplan.errors import StoryplanError, log
from storyplan.record import Record

#: A corpus, its path, or the stories themselves.
Stories = Corpus | str | Path | Iterable[Record]


def opened(stories: Stories) -> Corpus | Iterable[Record]:
    return Corpus(stories) if isinstance(stories, str | Path) else stories


def select(stories: Stories, split: str, limit: int | None, max_words: int = 0) -> Iterator[Record]:
    """Up to `limit` stories, cut to `max_words`. `split` applies to a corpus alone."""
    source = opened(stories)
    count = shortened = 0
    for record in source.read(split, limit) if isinstance(source, Corpus) else source:
        if not record.story:
            raise StoryplanError(f"The record {record.id or count} has no story.")
        kept = cut(record, max_words)
        count, shortened = count + 1, shortened + (kept is not record)
        yield kept
        if count == limit:
            break
    if not count:
        raise no_stories(split)
    if shortened:
        log.info("Cut %d of %d stories to %d words (--max-words).", shortened, count, max_words)


def no_stories(split: str) -> StoryplanError:
    return StoryplanError(
        f"The corpus has no stories in its {split} split. Choose another with --split, "
        "or take every story with --split all."
    )
