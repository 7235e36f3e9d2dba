"""Writing, scoring and abstracting, each beside a plain script with the same libraries.

python benchmarks/throughput.py CORPUS
"""

import re
import sys
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import torch
from rake_nltk import Rake
from transformers import AutoModelForCausalLM, AutoTokenizer

from storyplan import Corpus, Record, Words, Writer, abstract, compare
from storyplan.abstraction.levels import cut
from storyplan.models.base import DEFAULT_MODEL, DEFAULT_REVISION
from storyplan_plugins.stop_words import STOP_WORDS

WORDS = 100
NEW_TOKENS = 125


class Peer:
    """transformers and rake-nltk as their manuals use them. Each method returns the words done."""

    def __init__(self) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(
            DEFAULT_MODEL, revision=DEFAULT_REVISION
        )
        self.tokenizer.pad_token = self.tokenizer.eos_token
        self.model: Any = AutoModelForCausalLM.from_pretrained(
            DEFAULT_MODEL, revision=DEFAULT_REVISION, dtype=torch.float32
        )

    def write(self, records: Sequence[Record]) -> int:
        prompts = [record.prompt + "\n" for record in records]
        batch = self.tokenizer(prompts, padding=True, padding_side="left", return_tensors="pt")
        lengths = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
        output = self.model.generate(**batch, **lengths, do_sample=True, top_k=100, top_p=0.9)
        return len(" ".join(self.tokenizer.batch_decode(output[:, -NEW_TOKENS:])).split())

    @torch.no_grad()
    def score(self, records: Sequence[Record]) -> int:
        for record in records:
            batch = self.tokenizer(f"{record.prompt}\n{record.story}", return_tensors="pt")
            self.model(**batch, labels=batch["input_ids"], use_cache=False)
        return words(records)

    def abstract(self, records: Sequence[Record]) -> int:
        rake = Rake(STOP_WORDS, max_length=4, sentence_tokenizer=re.compile(r"[.!?]\s").split)
        for record in records:
            rake.extract_keywords_from_text(record.story)
        return words(records)


def words(records: Sequence[Record]) -> int:
    return sum(len((record.story or "").split()) for record in records)


def main(corpus: Corpus) -> None:
    stories = [cut(record, 1000) for record in corpus.read("valid")]
    peer, writer = Peer(), Writer(words=Words(WORDS - 20, WORDS))
    writer.write("Loads the model.", "keyword", stop_after="keyword")

    def write(records: Sequence[Record]) -> int:
        drafts = [writer.draft(record.prompt, "direct") for record in records]
        return words(list(writer.complete(drafts, seed=0)))

    def score(records: Sequence[Record]) -> int:
        compare(records, "direct")
        return words(records)

    def extract(records: Sequence[Record]) -> int:
        return words(list(abstract(records, "keyword")))

    def rate(work: Callable[[Sequence[Record]], int], count: int) -> float:
        start = perf_counter()
        return work(stories[:count]) / (perf_counter() - start)

    for name, count, ours, theirs in [
        ("write", 1, write, peer.write),
        ("write", 16, write, peer.write),
        ("score", 16, score, peer.score),
        ("abstract", len(stories), extract, peer.abstract),
    ]:
        a, b = rate(ours, count), rate(theirs, count)
        print(f"{name:9}{count:5} stories {a:10,.0f} words/s, peer {b:10,.0f}  {a / b:.2f}x")


if __name__ == "__main__":
    main(Corpus(sys.argv[1]))
