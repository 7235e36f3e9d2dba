"""Retrain the annotator that ships in the package, or score it.

python -m recipes.annotator DATA                 # score the shipped weights
python -m recipes.annotator DATA --train WORK    # an interrupted training resumes from WORK

The annotator's README.md describes DATA. Training needs spaCy's en_core_web_trf.
"""

import argparse
import json
import logging
from pathlib import Path

import torch

from recipes.annotator.corpora import propbank
from recipes.annotator.endings import learn_lemmas
from recipes.annotator.evaluate import evaluate
from recipes.annotator.relink import example, relink
from recipes.annotator.teacher import taught
from recipes.annotator.train import STEPS, log, train
from storyplan_plugins.annotator.lemmas import TABLE
from storyplan_plugins.annotator.reading import Reading
from storyplan_plugins.annotator.weights import save_network, untrained_network


def retrain(data: Path, work: Path) -> None:
    corpora = taught(data, work / "teacher.json") | {"propbank": propbank(data, "train")}
    sentences = (each for documents in corpora.values() for doc in documents for each in doc)
    lemmas = learn_lemmas(sentences)
    torch.manual_seed(0)
    # On a CPU, the fused attention's backward pass is the slower one.
    network = untrained_network(attention="eager")
    train(network, corpora, STEPS, work / "checkpoint.pt")
    relink(network.links, [example(network, document) for document in corpora["litbank"]])
    save_network(network)
    TABLE.write_text(json.dumps(lemmas.rules, separators=(",", ":")) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--train", type=Path, metavar="WORK")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    if arguments.train:
        retrain(arguments.data, arguments.train)
    print(json.dumps(evaluate(Reading, arguments.data), indent=2))


if __name__ == "__main__":
    main()
