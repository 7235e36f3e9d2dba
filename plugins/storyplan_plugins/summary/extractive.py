"""A summary in the story's own sentences: from each part of it, the one most like the whole."""

from collections import Counter
from math import log, sqrt

from storyplan import sentence_spans
from storyplan.sentences import shorten
from storyplan_plugins.phrases import content_words

_WORDS = range(6, 41)


def central_sentences(text: str, count: int) -> list[tuple[int, int]]:
    spans = sentence_spans(text)
    words = {span: content_words(text[slice(*span)]) for span in spans}
    spread = Counter(word for each in words.values() for word in each)

    def merit(span: tuple[int, int]) -> tuple[bool, bool, float]:
        sentence = text[slice(*span)]
        is_narrated = not any(mark in sentence for mark in '"“”')
        # Sorted, so that the sum is rounded alike in every process.
        shared = sum(log(spread[word]) + 0.1 for word in sorted(words[span]))
        return len(sentence.split()) in _WORDS, is_narrated, shared / sqrt(len(words[span]) + 1)

    parts = (spans[len(spans) * n // count : len(spans) * (n + 1) // count] for n in range(count))
    chosen = (max(part, key=merit) for part in parts if part)
    return [(start, start + len(shorten(text[start:end], _WORDS[-1]))) for start, end in chosen]
