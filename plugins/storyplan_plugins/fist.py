"""FIST, the outline-to-story decomposition of Fang et al. (2021)."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from storyplan import Component, InterleavedPlan, Kind, Ratio, Story, Target, hookimpl
from storyplan_plugins.phrases import (
    check_phrases,
    join_phrases,
    key_phrases,
    phrase_targets,
    repair_phrases,
    split_phrases,
)

CHARACTERS_PER_PHRASE = 228
FEWEST_PHRASES, MOST_PHRASES = 2, 5
PHRASE_WORDS = 4


class Fist(InterleavedPlan):
    """One event for each paragraph, one a line: its key phrases, separated by semicolons."""

    name = "fist"

    layout: Literal["interleaved", "prepend"] = Field(
        "interleaved", description="prepend pools all events into one, before the story"
    )
    prompt: bool = Field(True, description="Show the prompt to the model")

    @property
    def kind(self) -> Kind:
        return Kind.PLAN if self.layout == "prepend" else Kind.INTERLEAVED

    @property
    def reads_prompt(self) -> bool:
        return self.prompt

    def abstract(self, story: Story) -> str:
        events = "\n".join(_event(story, paragraph) for paragraph in story.paragraphs)
        return self.parse(events) if self.layout == "prepend" else events

    def parse(self, text: str) -> str:
        return join_phrases(split_phrases(text))

    def check(self, text: str) -> None:
        check_phrases(text, PHRASE_WORDS)

    def repair(self, text: str) -> str:
        most = None if self.layout == "prepend" else MOST_PHRASES
        return join_phrases(repair_phrases(text, PHRASE_WORDS)[:most])

    def targets(self, level: str) -> list[Target]:
        return phrase_targets(level)

    def statistics(self, level: str) -> Mapping[str, Ratio]:
        events = [split_phrases(line) for line in level.split("\n")]
        phrases = [phrase for event in events for phrase in event]
        return {
            "phrases_per_event": (len(phrases), len(events)),
            "words_per_phrase": (sum(len(phrase.split()) for phrase in phrases), len(phrases)),
        }


def _event(story: Story, paragraph: tuple[int, int]) -> str:
    text = story.show(paragraph).strip()
    count = int(len(text) / CHARACTERS_PER_PHRASE + 1.5)
    count = min(max(count, FEWEST_PHRASES), MOST_PHRASES)
    return join_phrases(key_phrases(text, count, PHRASE_WORDS))


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Fist]
