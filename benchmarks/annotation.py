"""All layers of the annotator, beside spaCy's en_core_web_sm, and on ever longer stories.

python benchmarks/annotation.py CORPUS
"""

import os
import resource
import sys
from collections.abc import Callable
from tempfile import TemporaryDirectory
from time import perf_counter

import spacy

from storyplan import Corpus, Record, annotate
from storyplan.sentences import count_words, shorten

PEER = "en_core_web_sm"
STORIES = 60
LENGTHS = (1_000, 10_000, 100_000)


def ours(texts: list[str]) -> None:
    with TemporaryDirectory() as os.environ["STORYPLAN_CACHE"]:
        for each in annotate(Record(story=text) for text in texts):
            each.fields()


def rate(work: Callable[[list[str]], object], texts: list[str]) -> float:
    start = perf_counter()
    work(texts)
    return sum(map(count_words, texts)) / (perf_counter() - start)


def main(corpus: Corpus) -> None:
    nlp = spacy.load(PEER)
    peers: dict[str, Callable[[list[str]], object]] = {
        "nlp.pipe": lambda texts: list(nlp.pipe(texts)),
        "one by one": lambda texts: list(map(nlp, texts)),
    }
    stories = [record.story or "" for record in corpus.read("test")]
    for work in (ours, *peers.values()):
        work(stories[-2:])  # Loads the models.
    for words in LENGTHS:
        speed = rate(ours, [shorten("\n\n".join(stories), words)])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"One story of {words:7,} words: {speed:6,.0f} words/s, {peak:.2f} GB at the peak")
    speed = rate(ours, stories[:STORIES])
    print(f"{STORIES} stories: {speed:,.0f} words/s")
    for name, work in peers.items():
        theirs = rate(work, stories[:STORIES])
        print(f"  {PEER}, {name}: {theirs:,.0f} words/s; storyplan is {speed / theirs:.2f}x")


if __name__ == "__main__":
    main(Corpus(sys.argv[1]))
