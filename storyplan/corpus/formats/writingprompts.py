"""WritingPrompts: line n of `SPLIT.wp_source` is the prompt for line n of `SPLIT.wp_target`."""

from itertools import zip_longest
from pathlib import Path

from storyplan.corpus.rows import BadRow, Origin, Row, Rows
from storyplan.textfile import read_lines


def read_writingprompts(target: Path) -> Rows:
    source = target.with_suffix(".wp_source")
    pairs = zip_longest(read_lines(source), read_lines(target))
    for number, (prompt, story) in enumerate(pairs, 1):
        if not (prompt or "").strip() and not (story or "").strip():
            continue
        if prompt is None or story is None:
            longer, shorter = (target, source) if prompt is None else (source, target)
            yield BadRow(
                f"{longer}, line {number}",
                f"{shorter.name} ends before this line, so earlier pairs may be mismatched. "
                "Give both files one line per story.",
            )
        else:
            yield Row(f"{target}, line {number}", story, prompt, origin=Origin.WRITINGPROMPTS)
