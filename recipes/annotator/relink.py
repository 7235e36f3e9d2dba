"""A last, short training of the links alone, on the text that they will meet in use.

So far they saw gold mentions in excerpts. Now they see whole documents, and the mentions that the
network itself finds, the wrong ones too.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from recipes.annotator.batches import Batch
from recipes.annotator.corpora import Document
from recipes.annotator.losses import link_loss
from recipes.descent import descend
from storyplan_plugins.annotator.network import Network
from storyplan_plugins.annotator.network.links import Links
from storyplan_plugins.annotator.network.pairs import Pairs
from storyplan_plugins.annotator.reading import Reading

PASSES, RATE, WARMUP, DROPOUT = 2, 5e-4, 10, 0.15


class Example(NamedTuple):
    pairs: Pairs
    vectors: Tensor
    entities: list[object]


def example(network: Network, document: Document) -> Example:
    batch = Batch(document)
    reading = Reading(batch.passage, network.eval())
    gold = {
        (first + mention.start, first + mention.end): mention.entity
        for first, sentence in batch.placed
        for mention in sentence.mentions
    }
    pairs = Pairs(batch.passage, reading.mentions)
    # A wrong mention is an entity of its own.
    entities: list[object] = [gold.get(each[:2], each) for each in pairs.mentions]
    return Example(pairs, reading.vectors.clone(), entities)


def relink(links: Links, examples: Sequence[Example]) -> None:
    torch.manual_seed(0)
    random, steps = Random(0), PASSES * len(examples)
    optimizer = torch.optim.AdamW(links.parameters(), RATE, (0.9, 0.98), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARMUP, 1 - step / steps)
    )
    links.train()
    for _ in range(PASSES):
        for pairs, vectors, entities in random.sample(examples, len(examples)):
            noisy = torch.nn.functional.dropout(vectors, DROPOUT)
            descend(link_loss(links, pairs, noisy, entities), links, schedule, clip=1.0)
    links.eval()
