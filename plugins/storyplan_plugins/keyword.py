"""The keyword baseline of Fan et al. (2019), after Yao et al. (2019)."""

from typing import Literal

from pydantic import Field

from storyplan import Component, Plan, Story, Target, hookimpl
from storyplan_plugins.phrases import (
    check_phrases,
    join_phrases,
    key_phrases,
    phrase_targets,
    repair_phrases,
    split_phrases,
)


class Keyword(Plan):
    """The story's key phrases, on one line, separated by semicolons."""

    name = "keyword"
    one_line = True
    max_words = 200

    phrases: int = Field(10, ge=1, le=50, description="Phrases for each story")
    phrase_words: int = Field(4, ge=1, description="The most words in a phrase")
    order: Literal["story", "rank"] = Field("story", description="As they occur, or best first")

    def abstract(self, story: Story) -> str:
        in_order = self.order == "story"
        return join_phrases(
            key_phrases(story.show(), self.phrases, self.phrase_words, story_order=in_order)
        )

    def parse(self, text: str) -> str:
        return join_phrases(split_phrases(text))

    def check(self, text: str) -> None:
        check_phrases(text, self.phrase_words)

    def repair(self, text: str) -> str:
        return join_phrases(repair_phrases(text, self.phrase_words)[: self.phrases])

    def targets(self, level: str) -> list[Target]:
        return phrase_targets(level)


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Keyword]
