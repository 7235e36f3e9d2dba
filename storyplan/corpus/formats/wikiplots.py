"""WikiPlots: `plots` has a sentence a line and `<EOS>` after each story; `titles` a title each."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from storyplan.corpus.rows import BadRow, Row, Rows
from storyplan.textfile import read_lines


def read_wikiplots(plots_path: Path) -> Rows:
    titles_path = plots_path.with_stem("titles")
    fix = "so earlier pairs may be mismatched. Give every plot one title and one <EOS> line."
    pairs = zip_longest(read_lines(titles_path), _plots(read_lines(plots_path)))
    for number, (title, plot) in enumerate(pairs, 1):
        if plot is not None:
            first_line, story = plot
            place = f"{plots_path}, line {first_line}"
            yield Row(place, story, title) if title else BadRow(place, f"no title is left, {fix}")
        elif title.strip():
            yield BadRow(f"{titles_path}, line {number}", f"no plot is left, {fix}")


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
