"""An emotion arc: the mood of each paragraph, from a sentiment classifier."""

from difflib import get_close_matches
from functools import cache
from statistics import fmean
from typing import Any

from pydantic import Field

import storyplan

MOODS = ("bleak", "uneasy", "mixed", "hopeful", "joyful")


class Arc(storyplan.InterleavedPlan):
    """The mood of each paragraph: bleak, uneasy, mixed, hopeful or joyful."""

    name = "arc"
    max_words = 1

    model: str = Field(
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        description="A text classifier with the label POSITIVE",
    )

    def abstract(self, story: storyplan.Story) -> str:
        return "\n".join(self._mood(story.text[start:end]) for start, end in story.paragraphs)

    def parse(self, text: str) -> str:
        if (mood := text.strip().lower()) not in MOODS:
            raise storyplan.StoryplanError(f"{text!r} is no mood. Write one of {', '.join(MOODS)}.")
        return mood

    def repair(self, text: str) -> str:
        return next(iter(get_close_matches(text.strip().lower(), MOODS)), "mixed")

    def _mood(self, paragraph: str) -> str:
        # The classifier is sure of nearly any text, so the shades come from a mean over sentences.
        sentences = [paragraph[start:end] for start, end in storyplan.sentence_spans(paragraph)]
        results = _classifier(self.model)(sentences or [""], top_k=None, truncation=True)
        cheer = fmean(
            each["score"] for labels in results for each in labels if each["label"] == "POSITIVE"
        )
        return MOODS[min(int(cheer * len(MOODS)), len(MOODS) - 1)]


@cache
def _classifier(model: str) -> Any:
    from transformers import pipeline

    return pipeline("text-classification", model, device="cpu")


@storyplan.hookimpl
def storyplan_components() -> list[type[storyplan.Component]]:
    return [Arc]
