"""WikiPlots: `plots` has a sentence a line and `<EOS>` after each story; `titles` a title each."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from storyplan.corpus.rows import BadRow, Row, Rows
from storyplan.textfile import open_text


def read_wikiplots(plots_path: Path) -> Rows:
    titles_path = plots_path.with_stem("titles")
    fix = "so earlier pairs may be mismatched. Give every plot one title and one <EOS> line."
    with open_text(titles_path) as titles, open_text(plots_path) as lines:
        for number, (title, plot) in enumerate(zip_longest(titles, _plots(lines)), 1):
            if plot is None:
                if title.strip():
                    yield BadRow(f"{titles_path}, line {number}", f"this title has no plot, {fix}")
                    return
                continue
            first_line, story = plot
            place = f"{plots_path}, line {first_line}"
            if title is None:
                yield BadRow(place, f"this plot has no title, {fix}")
                return
            yield Row(place, story, title)


def _plots(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each plot with the number of its first line."""
    start = 1
    sentences: list[str] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if line == "<EOS>":
            yield start, " ".join(sentences)
            start, sentences = number + 1, []
        elif line:
            sentences.append(line)
    if sentences:
        yield start, " ".join(sentences)
