"""The speed of scoring, and what 8-bit arithmetic costs in likelihood."""

from collections.abc import Iterator
from math import log

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from benchmarks.speed.peers import DEVICE, ON_CPU, plain_starter, starter
from benchmarks.speed.timing import beside, timed
from storyplan import Chain, Corpus, Plugins, abstract, lay_out
from storyplan.models.onnx.convert import convert
from storyplan.models.onnx.runtime import Runtime
from storyplan.models.tokens import FREE, Encoded
from storyplan.segment import Layout
from storyplan.selection import select

STORIES, BATCH = (8, 4) if ON_CPU else (64, 8)
IGNORED = -100


def layouts(corpus: Corpus, split: str, count: int, chain: str, words: int = 1000) -> list[Layout]:
    parsed = Chain.parse(chain, Plugins())
    return [lay_out(parsed, each) for each in abstract(select(corpus, split, count, words), chain)]


def labels(encoded: Encoded) -> torch.Tensor:
    return torch.tensor(encoded.tokens).where(torch.tensor(encoded.owners) != FREE, IGNORED)


def scoring(corpus: Corpus) -> Iterator[str]:
    model, batch = starter(), layouts(corpus, "test", STORIES, "fist")
    peer = plain_starter()

    @torch.no_grad()
    def loop() -> float:
        nats = 0.0
        for start in range(0, len(batch), BATCH):
            rows = [model.codec.encode(each) for each in batch[start : start + BATCH]]
            tokens = pad_sequence([torch.tensor(each.tokens) for each in rows], True)
            paid = pad_sequence(list(map(labels, rows)), True, IGNORED)
            loss = peer(tokens.to(DEVICE), labels=paid.to(DEVICE), use_cache=False).loss
            nats += float(loss) * int((paid != IGNORED).sum())
        return nats

    nats, ours = timed(lambda: sum(cost.nats for costs in model.score(batch) for cost in costs))
    peer_nats, theirs = timed(loop)
    line = beside(f"Score {STORIES} stories", ours, "transformers, batched", theirs)
    yield f"{line}   nats {nats:.1f} and {peer_nats:.1f}"


def quality(corpus: Corpus) -> Iterator[str]:
    model, batch = starter("cpu"), layouts(corpus, "test", 16, "fist", 200)
    conversion = convert(model)
    assert conversion, "The starter failed its conversion."
    runtime, rounded = Runtime(conversion), 0.0
    for encoded in map(model.codec.encode, batch):
        logits = torch.from_numpy(runtime.read(encoded.tokens))[:-1]
        rounded += float(cross_entropy(logits, labels(encoded)[-len(logits) :], reduction="sum"))
    exact = sum(cost.nats for costs in model.score(batch) for cost in costs)
    size = log(2) * sum(len(each.text.encode()) for row in batch for each in row if each.prose)
    yield (
        f"Bits per byte of {len(batch)} openings: {rounded / size:.4f} in 8 bits, "
        f"{exact / size:.4f} in float32, {rounded / exact - 1:+.2%}"
    )
