"""The filler's training loop. The encoder is frozen, so each story was encoded once."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from random import Random
from statistics import fmean

import torch

from recipes.descent import descend
from recipes.filler.examples import Example
from recipes.filler.losses import losses
from recipes.filler.units import learn_units
from storyplan.models.devices import has_bfloat16
from storyplan_plugins.filler.encoder import Encoder
from storyplan_plugins.filler.network import Network

EPOCHS, STORIES, RATE = 6, 12, 3e-3
#: The two other spellers serve only ablations, so they shape the shared layers less.
_WEIGHTS = {"bpe": 0.3, "word": 0.3, "profile": 0.5}

log = logging.getLogger(__name__)


def train(examples: Sequence[Example], encoder: Encoder, epochs: int = EPOCHS) -> Network:
    torch.manual_seed(0)
    random = Random(0)
    network = Network(learn_units([text for each in examples for text in sorted({*each.mentions})]))
    optimizer = torch.optim.AdamW(
        network.parameters(), RATE, (0.9, 0.98), weight_decay=0.05, fused=True
    )
    steps = epochs * ceil(len(examples) / STORIES)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 40, 1.3 * (1 - step / steps), 1)
    )
    for epoch in range(1, epochs + 1):
        order, seen = random.sample(examples, len(examples)), defaultdict(list)
        for start in range(0, len(order), STORIES):
            with torch.autocast("cpu", enabled=has_bfloat16(torch.device("cpu"))):
                found = losses(network, encoder, order[start : start + STORIES], random)
            weighted = [_WEIGHTS.get(name, 1) * each for name, each in found.items()]
            descend(torch.stack(weighted).sum(), network, schedule, clip=2.0)
            for name, loss in found.items():
                seen[name].append(loss.item())
        log.info("Pass %d: %s", epoch, {name: round(fmean(each), 3) for name, each in seen.items()})
    return network.eval()
