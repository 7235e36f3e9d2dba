"""Another system's stories, put in the order of the compared ones."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from unicodedata import normalize

from storyplan.abstraction.levels import cut
from storyplan.corpus import Corpus
from storyplan.corpus.detokenise import detokenise_prompt
from storyplan.errors import StoryplanError
from storyplan.record import Record


def gist(text: str) -> str:
    """The letters and digits, which outlast tokenisation and a change of capitals or quotes."""
    return re.sub(r"[\W_]+", "", normalize("NFC", text).casefold())


def prompt_gist(prompt: str) -> str:
    """Some copies of WritingPrompts keep a prompt's `[WP]`, and some don't."""
    return gist(detokenise_prompt(prompt))


def row_name(path: str | Path) -> str:
    """The path, written so that it can't be taken for a chain or the human row."""
    return f"./{path}" if re.fullmatch(r"[\w, ()-]+", str(path)) else str(path)


def read_outside(path: str | Path, compared: Sequence[Record], max_words: int) -> list[Record]:
    """A story from `path` for each compared one: by prompt, or where there is none, by id."""
    try:
        stories = list(Corpus(path).read())
    except StoryplanError as error:
        # Those options are for CORPUS.
        message = str(error).replace(" Or pass --skip-bad-rows.", "")
        raise StoryplanError(
            message.replace("Name one of these with --story-column", "Rename one of these")
        ) from error
    by_prompt = all(any(each.prompt for each in side) for side in (stories, compared))

    def key(record: Record) -> str:
        return (by_prompt and prompt_gist(record.prompt)) or f"id {record.id}"

    waiting = defaultdict(list)
    for story in stories:
        waiting[key(story)].append(story)
    found, missing = [], []
    for human in compared:
        if candidates := waiting[key(human)]:
            story = next((each for each in candidates if each.id == human.id), candidates[0])
            candidates.remove(story)
            found.append(
                cut(Record(id=human.id, prompt=human.prompt, story=story.story), max_words)
            )
        else:
            missing.append(human)
    if missing:
        first = missing[0]
        raise StoryplanError(
            f"{path} has no story for {len(missing)} of the {len(compared)} compared ones, such as "
            f"{first.id} ({shorten(first.prompt, 60)!r}). Give it one for each, with the same "
            "prompt or else id, or narrow the comparison with --split and --limit."
        )
    return found
