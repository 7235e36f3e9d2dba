"""The bundled annotator beside AllenNLP's roles and coreference at BERT-base size.

OMP_NUM_THREADS=1 python benchmarks/allennlp_speed.py CORPUS
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil
from huggingface_hub import hf_hub_download
from spacy.tokens import Doc

from storyplan import Annotator, Corpus, Story
from storyplan.sentences import count_words, shorten
from storyplan_plugins.allennlp import AllenNlp
from storyplan_plugins.annotator import ENCODER, REVISION, NeuralAnnotator
from storyplan_plugins.legacy import interpreter
from storyplan_plugins.sentencizer import Sentencizer

STORIES, WORDS, WARM_UP_WORDS = 4, 250, 30


def processor_seconds() -> float:
    """This process's and its worker's."""
    own = psutil.Process()
    return float(sum(sum(each.cpu_times()[:2]) for each in [own, *own.children()]))


def timed(annotator: Annotator, docs: Sequence[Doc], layers: set[str]) -> tuple[float, float]:
    """Wall and processor seconds. The first doc only loads the models."""
    annotator.annotate(docs[:1], layers)
    wall, processor = perf_counter(), processor_seconds()
    annotator.annotate(docs[1:], layers)
    return perf_counter() - wall, processor_seconds() - processor


def main(corpus: Corpus, folder: Path) -> None:
    stories = [record.story or "" for record in corpus.read("test")]
    texts = [shorten(story, WORDS) for story in stories[:STORIES]]
    docs = [Story(text).doc for text in [shorten(stories[-1], WARM_UP_WORDS), *texts]]
    Sentencizer().annotate(docs, {"sentences"})
    # The bundled encoder has the word pieces of bert-base-uncased.
    vocabulary = hf_hub_download(ENCODER, "vocab.txt", revision=REVISION)
    script = Path(__file__).with_name("allennlp_archives.py")
    subprocess.run([interpreter(), "-I", script, folder, vocabulary], check=True)

    # AllenNLP is then given the tags, which find its verbs, at no cost.
    ours = timed(NeuralAnnotator(), docs, {"tags", "entities", "frames", "clusters"})
    peer = AllenNlp(srl=folder / "srl", coref=folder / "coref")
    roles, coreference = timed(peer, docs, {"frames"}), timed(peer, docs, {"clusters"})
    both = roles[0] + coreference[0], roles[1] + coreference[1]
    threads = os.environ.get("OMP_NUM_THREADS", "all")
    print(f"{len(texts)} stories, {sum(map(count_words, texts)):,} words, threads: {threads}")
    rows = {"storyplan": ours, "AllenNLP roles": roles, "AllenNLP coreference": coreference}
    for name, (wall, processor) in (rows | {"AllenNLP both": both}).items():
        print(
            f"{name:22}{wall:7.2f} s wall ({wall / ours[0]:4.1f}x)"
            f"{processor:8.2f} s processor ({processor / ours[1]:4.1f}x)"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Corpus(sys.argv[1]), Path(scratch))
