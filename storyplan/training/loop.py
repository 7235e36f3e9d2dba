"""The training loop.

Each update's examples, rate and dropout follow from the seed and the step's number alone, so a
training that resumes from a checkpoint ends with the same weights. Several processes divide each
update's examples, so their number changes no setting.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from math import ceil, isfinite
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import torch
from pydantic import JsonValue
from torch import Tensor

from storyplan.errors import StoryplanError, log
from storyplan.models.devices import has_bfloat16
from storyplan.models.loss import Loss, paid_tokens
from storyplan.models.window import Example
from storyplan.progress import Progress
from storyplan.training.checkpoint import Checkpoint
from storyplan.training.options import Training
from storyplan.training.team import Team

_WARMUP = 0.05
_STEPS_BETWEEN_VALIDATIONS = 100


class Descent(NamedTuple):
    optimizer: Callable[[list[Tensor]], torch.optim.Optimizer]
    #: The largest norm of an update's slopes.
    clip: float


ADAMW = Descent(partial(torch.optim.AdamW, weight_decay=0.01), clip=1.0)


def fit(
    network: torch.nn.Module,
    loss: Loss,
    train: Sequence[Example],
    valid: Sequence[Example],
    training: Training,
    folder: Path,
    progress: Progress,
    descent: Descent = ADAMW,
) -> dict[str, JsonValue]:
    team = Team.join(loss.device.type)
    parameters: list[Tensor] = [each for each in network.parameters() if each.requires_grad]
    optimizer = descent.optimizer(parameters)
    state = Checkpoint(folder / "checkpoint.pt", parameters, optimizer, team)
    state.load()
    steps = training.updates(len(train))
    if state.step:
        log.info("Resuming from update %d of %d.", state.step, steps)
    half = training.precision == "bfloat16" or (
        training.precision == "auto" and has_bfloat16(loss.device)
    )

    def losses(batch: Sequence[Example]) -> Iterator[Tensor]:
        """Parts that add up, over the team, to the batch's nats per token."""
        share = team.share(sorted(batch, key=lambda example: -len(example.tokens)))
        for indices in loss.passes(share):
            with torch.autocast(loss.device.type, torch.bfloat16, enabled=half):
                part = loss([share[index] for index in indices]).sum()
            yield part / paid_tokens(batch)

    @torch.no_grad()
    def validate() -> None:
        network.eval()
        if valid and state.step not in state.validation:
            own = sum(part.item() for part in losses(valid))
            value = state.validation[state.step] = sum(team.gather(own))
            log.info("Validation loss after %d updates: %.3f nats a token.", state.step, value)

    def update(batch: Sequence[Example]) -> float:
        network.train()
        torch.manual_seed(
            Random(f"{training.seed}/dropout/{state.step}").getrandbits(63) + team.rank
        )
        own = 0.0
        for part in losses(batch):
            part.backward()
            own += part.item()
        if not isfinite(total := sum(team.gather(own))):
            raise StoryplanError("Training diverged. Lower --learning-rate.")
        team.add_slopes(parameters)
        torch.nn.utils.clip_grad_norm_(parameters, descent.clip)
        optimizer.param_groups[0]["lr"] = training.peak_rate * _schedule(state.step, steps)
        optimizer.step()
        optimizer.zero_grad()
        return total

    recent: list[float] = []
    progress("Training", state.step, steps)
    for batch in islice(_batches(train, training), state.step, None):
        if state.step % max(_STEPS_BETWEEN_VALIDATIONS, steps // 20) == 0:
            validate()
        recent = [*recent[-19:], update(batch)]
        state.step += 1
        state.save_if_due()
        progress("Training", state.step, steps, f"loss {fmean(recent):.3f}")
    validate()
    return {
        "updates": steps,
        "tokens": training.epochs * paid_tokens(train),
        "precision": "bfloat16" if half else "float32",
        "validation_nats_per_token": {str(step): v for step, v in state.validation.items()},
    }


def _batches(examples: Sequence[Example], training: Training) -> Iterator[list[Example]]:
    for epoch in range(training.epochs):
        order = Random(f"{training.seed}/order/{epoch}").sample(examples, len(examples))
        for start in range(0, len(order), training.batch_size):
            yield order[start : start + training.batch_size]


def _schedule(step: int, steps: int) -> float:
    """A linear rise to 1, then a linear fall."""
    return min((step + 1) / ceil(_WARMUP * steps), (steps - step) / steps)
