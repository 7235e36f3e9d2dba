"""What spoils a story at a glance, and what the other metrics would pass over."""

import re
from collections import Counter
from collections.abc import Iterator

from storyplan import Ratio, StoryMetric, Writing
from storyplan_plugins.metrics.words import n_grams, plain_words

#: A story loops if a run of so many words comes so many times.
_LOOP_WORDS, _LOOP_TIMES = 6, 3
#: Of a header, of a frame, of a delimiter such as <|endoftext|>, and placeholders.
_MARK = re.compile(r"##|\||(?<![a-z])ent\d", re.IGNORECASE)


class Faults(StoryMetric):
    """Stories that loop, or that hold a header, a delimiter or a placeholder."""

    name = "faults"
    labels = {  # noqa: RUF012
        "looping_pct": "Stories that loop, %",
        "marked_pct": "Stories with a stray mark, %",
    }
    note = "A story with none of these faults can still be nonsense. Read some, with --report."

    def judge(self, writing: Writing) -> Iterator[dict[str, Ratio]]:
        for record in writing.stories:
            text = record.story or ""
            yield {
                "looping_pct": (100 * loops(text), 1),
                "marked_pct": (100 * bool(_MARK.search(text)), 1),
            }


def loops(text: str) -> bool:
    return max(Counter(n_grams(plain_words(text), _LOOP_WORDS)).values(), default=0) >= _LOOP_TIMES
