"""Retrain the starter that ships in the package.

python recipes/starter.py WRITINGPROMPTS_FOLDER runs/starter

An interrupted run resumes. At the end the adapter is copied into the package.
"""

import argparse
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from safetensors.torch import load_file, save_file

from storyplan import Corpus, Record, Run, Training, train
from storyplan.run import MANIFEST, STARTER, UNFINISHED
from storyplan.sentences import ends_on_sentence
from storyplan.training.folder import finish

#: The chains take the stories in turn, so `fist`, which has most to learn, gets half.
CHAINS = ["fist", "keyword", "fist", "direct"]
TRAINING = Training(rank=8, batch_size=3, valid_stories=16)
WORDS = range(150, 801)
#: One story in this many loses its prompt, so that an outline alone works too.
PROMPTLESS = 11

_NOT_STORY = re.compile(
    r"\b(edit ?\d?|edited|prompts?|feedback|critiques?|criticism|(sub)?reddit|upvotes?|op|wp|typos?"
    r"|grammar|formatting|spelling|p\.s|to be continued|part (\d|i+|one|two)|for reading"
    r"|first (post|attempt|story|submission|time (posting|writing))|hope you (all )?(like|enjoy)\w*"
    r"|first language|on mobile|my writing|this story|lol)\b"
    r"|https?:|www\.|\b[ru]/\w|[:;]-?[)D]|[#^~|]|^\W+$",
    re.IGNORECASE | re.MULTILINE,
)


def is_fit_to_learn(story: str) -> bool:
    """A whole story in paragraphs, with no author's note, link or markup."""
    return (
        len(story.split()) in WORDS
        and story.count("\n\n") >= 2
        and ends_on_sentence(story)
        and not story.endswith(")")
        and not story.startswith("(")
        and not _NOT_STORY.search(re.sub(r"\n+", "\n", story))
    )


def chosen(records: Iterable[Record]) -> Iterator[Record]:
    fit = (record for record in records if is_fit_to_learn(record.story or ""))
    for count, record in enumerate(fit, 1):
        yield record if count % PROMPTLESS else record.replace(prompt="")


def ship(run: Run) -> None:
    """Copy the weights into the package, in half precision."""

    def save(folder: Path) -> None:
        assert run.weights
        config = "adapter_config.json"
        (folder / config).write_bytes((run.weights / config).read_bytes())
        for path in run.weights.glob("*.safetensors"):
            halves = {name: each.half() for name, each in load_file(path).items()}
            save_file(halves, folder / path.name)

    (STARTER / UNFINISHED).mkdir(parents=True, exist_ok=True)
    finish(STARTER, run.manifest, save)


def report(task: str, done: int, total: int | None = None, note: str = "") -> None:
    if done % 20 == 0:
        logging.getLogger("storyplan").info("%s %d/%s %s", task, done, total, note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("run", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("storyplan").setLevel(logging.INFO)
    stories, valid = (chosen(arguments.corpus.read(split)) for split in ("train", "valid"))
    if not (arguments.run / MANIFEST).exists():
        train(stories, CHAINS, arguments.run, training=TRAINING, valid=valid, progress=report)
    ship(Run.open(arguments.run))


if __name__ == "__main__":
    main()
