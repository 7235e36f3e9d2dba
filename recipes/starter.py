"""Retrain the starter that ships in the package.

python -m recipes.starter WRITINGPROMPTS_FOLDER runs/starter

An interrupted run resumes. At the end the adapter is copied into the package.
"""

import argparse
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

from safetensors.torch import load_file, save_file

from recipes.clean_stories import clean_stories
from storyplan import Corpus, Plugins, Record, Run, Training, train
from storyplan.run import MANIFEST, STARTER, UNFINISHED
from storyplan.training.folder import finish

#: Each chain's share of the stories.
MIX = {
    "fist": 10,
    "srl,coref": 5,
    "srl,ner": 3,
    "direct": 3,
    "keyword": 3,
    "fist,coref": 2,
    "keyword,fist": 1,
    "keyword,ner": 1,
    "discourse,fist": 1,
    "srl": 1,
    "compression": 1,
    "summary": 1,
}
CHAINS = [chain for chain, share in MIX.items() for _ in range(share)]
PASSES = 3
TRAINING = Training(rank=16, batch_size=8, max_words=0, valid_stories=len(CHAINS) * 2)
#: So that neither this recipe nor `compare` with the starter needs a large summariser.
OPTIONS = {"summary.method": "extractive"}
#: One story in this many loses its prompt, so that an outline alone works too.
PROMPTLESS = 11


def shuffled(records: Iterable[Record], passes: int) -> Iterator[Record]:
    """The chains take the stories in turn, so a new order gives each story another chain."""
    stories = list(records)
    for number in range(passes):
        for count, record in enumerate(Random(number).sample(stories, len(stories)), 1):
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
    if done % 100 == 0:
        logging.getLogger("storyplan").info("%s %d/%s %s", task, done, total, note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("run", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("storyplan").setLevel(logging.INFO)
    if not (arguments.run / MANIFEST).exists():
        train(
            shuffled(clean_stories(arguments.corpus.read("train")), PASSES),
            CHAINS,
            arguments.run,
            training=TRAINING,
            valid=clean_stories(arguments.corpus.read("valid")),
            plugins=Plugins(settings=OPTIONS),
            progress=report,
        )
    ship(Run.open(arguments.run))


if __name__ == "__main__":
    main()
