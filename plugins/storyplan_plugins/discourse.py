"""The discourse tags of PlotMachines (Rashkin et al. 2020)."""

from storyplan import Component, InterleavedPlan, Story, StoryplanError, hookimpl

TAGS = INTRODUCTION, BODY, CONCLUSION = "introduction", "body", "conclusion"


class Discourse(InterleavedPlan):
    """One tag for each paragraph, one a line: introduction, body or conclusion."""

    name = "discourse"
    max_words = 1

    def abstract(self, story: Story) -> str:
        count = len(story.paragraphs)
        return "\n".join([INTRODUCTION, *[BODY] * (count - 2), CONCLUSION][:count])

    def parse(self, text: str) -> str:
        if (tag := _bare(text)) not in TAGS:
            raise StoryplanError(f"{text!r} is no discourse tag. Write one of {', '.join(TAGS)}.")
        return tag

    def repair(self, text: str) -> str:
        return tag if (tag := _bare(text)) in TAGS else BODY


def _bare(text: str) -> str:
    return text.strip().rstrip(".").lower()


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Discourse]
