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
from storyplan import Corpus, Plugins, Record, Run, Target, Training, find_target, train
from storyplan.run import MANIFEST, STARTER, UNFINISHED
from storyplan.training.folder import finish
from storyplan_plugins.phrases import content_words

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
OPENING_WORDS = 150


def with_heeded_prompt(record: Record) -> Record:
    """A prompt that the opening never mentions would teach the model to ignore prompts.

    Without it, the story teaches writing from an outline alone.
    """
    opening = " ".join((record.story or "").split()[:OPENING_WORDS])
    heeded = any(find_target(Target(word), opening) for word in content_words(record.prompt))
    return record if heeded else record.replace(prompt="")


def shuffled(records: Iterable[Record], passes: int) -> Iterator[Record]:
    """The chains take the stories in turn, so a new order gives each story another chain."""
    stories = list(records)
    for number in range(passes):
        yield from Random(number).sample(stories, len(stories))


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
        stories = clean_stories(arguments.corpus.read("train"))
        train(
            shuffled(map(with_heeded_prompt, stories), PASSES),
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
