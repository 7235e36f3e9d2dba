"""A corpus: a stream of records, each in one split."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from storyplan.corpus.clean import clean, clean_prompt, clean_story
from storyplan.corpus.columns import Columns
from storyplan.corpus.rows import BadRow, Row
from storyplan.corpus.sources import locate
from storyplan.corpus.splits import SPLITS, split_by_hash, split_named
from storyplan.errors import StoryplanError, log, unknown
from storyplan.record import Record


class Corpus:
    """The stories in a file, a folder or `hf:DATASET`. Each read streams them anew."""

    def __init__(
        self,
        source: str | Path,
        prompt_column: str | None = None,
        story_column: str | None = None,
        skip_bad_rows: bool = False,
    ) -> None:
        self.source = source
        self.skip_bad_rows = skip_bad_rows
        self._parts = locate(str(source), Columns(prompt_column, story_column))

    def read(self, split: str = "all", limit: int | None = None) -> Iterator[Record]:
        """The first `limit` stories of `split`; none if the corpus lacks that split."""
        wanted = split_named(split)
        if wanted is None and split != "all":
            raise unknown("split", split, [*SPLITS, "all"])
        return islice((record for _, record in self._read(wanted)), limit)

    def read_with_splits(self) -> Iterator[tuple[str, Record]]:
        return self._read(None)

    def _read(self, wanted: str | None) -> Iterator[tuple[str, Record]]:
        parts = [part for part in self._parts if wanted is None or part in (None, wanted)]
        is_empty = True
        for part in parts:
            for number, row in self._good_rows(part):
                is_empty = False
                prompt = clean_prompt(row)
                split = part or row.split or split_by_hash(prompt or clean_story(row))
                if wanted not in (None, split):
                    continue
                if story := clean_story(row):
                    name = clean(row.id) or f"{split}-{number}"
                    yield split, Record(id=name, prompt=prompt, story=story)
                else:
                    self._reject(_empty(row))
        others = (part for part in self._parts if part not in parts)
        if is_empty and not any(next(self._parts[part](), None) for part in others):
            raise StoryplanError(f"{self.source} holds no stories. Check that it is the right one.")

    def _good_rows(self, part: str | None) -> Iterator[tuple[int, Row]]:
        # Bad rows are counted too, so that mending one changes no other story's id.
        for number, row in enumerate(self._parts[part](), 1):
            if isinstance(row, BadRow):
                self._reject(row)
            elif not row.story.strip():
                self._reject(_empty(row))
            else:
                yield number, row

    def _reject(self, row: BadRow) -> None:
        if not self.skip_bad_rows:
            raise StoryplanError(f"{row.place}: {row.fault} Or pass --skip-bad-rows.")
        log.warning("Skipped %s: %s", row.place, row.fault)


def _empty(row: Row) -> BadRow:
    return BadRow(row.place, "the story is empty. Fill it in or remove it.")
