"""How the time and the peak memory of `abstract` grow with the corpus."""

import json
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.timing import measure
from storyplan import Corpus, Record

SIZES = (30_000, 300_000)


def scale(corpus: Corpus) -> Iterator[str]:
    # `fist` gives an unbroken story to a neural encoder, whose time would hide all else.
    stories = [record for record in corpus.read() if "\n" in (record.story or "")]
    with TemporaryDirectory() as name:
        files = [_repeat(stories, size, Path(name, f"{size}.jsonl")) for size in SIZES]
        for chain in ("keyword", "fist"):
            command = ["abstract", "--stages", chain, "-o", f"{name}/plans.jsonl"]
            few, many = (measure([*command, str(file)]) for file in files)
            for size, usage in zip(SIZES, (few, many), strict=True):
                yield f"abstract {chain:8}{size:9,} stories {usage}"
            ratios = "".join(f"{more / less:11.2f}x " for less, more in zip(few, many, strict=True))
            yield f"{SIZES[1] / SIZES[0]:25.1f}x stories{ratios}"


def _repeat(stories: Sequence[Record], size: int, path: Path) -> Path:
    """Each copy has a word of its own, so that no cache can know it."""
    with path.open("w", encoding="utf-8") as file:
        for number, record in enumerate(islice(cycle(stories), size)):
            row = {"prompt": f"{record.prompt} {number}", "story": f"Tale{number}. {record.story}"}
            file.write(json.dumps(row) + "\n")
    return path
