"""Training all heads and the encoder together, one corpus at each step."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import torch

from recipes.annotator.batches import Batch, excerpts, shuffled
from recipes.annotator.corpora import Document
from recipes.annotator.losses import Student
from recipes.descent import descend
from storyplan.models.devices import has_bfloat16
from storyplan.storage import replacing
from storyplan_plugins.annotator.network import Network

#: The corpora take turns in this order.
TURNS = (*("propbank", "litbank", "compression") * 3, "propbank", "litbank", "stories")
#: The rate falls towards zero at `HORIZON`. Training on to there is the next thing to try.
STEPS, HORIZON = 2640, 7200
WORDS, EXCERPT_WORDS = 560, 900
ENCODER_RATE, HEAD_RATE, WARMUP = 2e-4, 1.5e-3, 192
_SAVE_EVERY = 240

log = logging.getLogger(__name__)


def train(
    network: Network,
    corpora: dict[str, list[Document]],
    steps: int,
    checkpoint: Path,
) -> None:
    """Train in place, from `checkpoint` if it is there."""
    student = Student(network, _relations(corpora["propbank"]), _relations(corpora["stories"]))
    optimizer = _optimizer(student)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARMUP, 1.3 * (1 - step / HORIZON), 1)
    )
    parts: tuple[Any, ...] = (student, optimizer, schedule)
    if checkpoint.exists():
        for part, state in zip(parts, torch.load(checkpoint, weights_only=True), strict=True):
            part.load_state_dict(state)
    recent: dict[str, list[float]] = defaultdict(list)
    for step, task, batch in islice(_turns(corpora), schedule.last_epoch, steps):
        torch.manual_seed(step)
        student.train()
        with torch.autocast("cpu", enabled=has_bfloat16(torch.device("cpu"))):
            losses = getattr(student, task)(batch, network.encoder(batch.passage))
        descend(torch.stack([*losses.values()]).sum(), student, schedule, clip=2.0)
        for name, loss in losses.items():
            recent[name].append(loss.item())
        if step % _SAVE_EVERY == 0 or step == steps:
            log.info("%d %s", step, {name: round(fmean(each), 3) for name, each in recent.items()})
            recent.clear()
            with replacing(checkpoint) as partial:
                torch.save([part.state_dict() for part in parts], partial)


def _turns(corpora: dict[str, list[Document]]) -> Iterator[tuple[int, str, Batch]]:
    random = Random(0)
    streams = {name: shuffled(documents, WORDS, random) for name, documents in corpora.items()}
    streams["litbank"] = excerpts(corpora["litbank"], EXCERPT_WORDS, random)
    for step, task in enumerate(cycle(TURNS), 1):
        yield step, task, next(streams[task])


def _optimizer(student: Student) -> torch.optim.Optimizer:
    transformer = student.network.encoder.transformer
    # The word vectors stay as they are, so that they need not be shipped.
    transformer.get_input_embeddings().requires_grad_(False)
    gentle = {*transformer.parameters(), student.network.encoder.hints.vectors}
    trained = [each for each in student.parameters() if each.requires_grad]
    groups = [
        {"params": [each for each in trained if each in gentle], "lr": ENCODER_RATE},
        {"params": [each for each in trained if each not in gentle], "lr": HEAD_RATE},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)


def _relations(documents: list[Document]) -> list[str]:
    return sorted({name for each in documents for sentence in each for name in sentence.relations})
