"""Train the entity filler on the training splits of some corpora.

python -m recipes.filler CORPUS [CORPUS ...]                # replaces the shipped weights
python -m recipes.filler CORPUS -o filler.safetensors       # then: --set pointer.weights=FILE
"""

import argparse
import logging
from pathlib import Path

from recipes.filler.examples import examples
from recipes.filler.train import log, train
from storyplan import Corpus
from storyplan_plugins.filler.encoder import Encoder
from storyplan_plugins.filler.weights import WEIGHTS, save_network


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpora", type=Corpus, nargs="+", metavar="CORPUS")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    encoder = Encoder(packed=False)
    stories = (each for corpus in arguments.corpora for each in corpus.read("train"))
    save_network(train(list(examples(stories, encoder)), encoder), arguments.output)


if __name__ == "__main__":
    main()
