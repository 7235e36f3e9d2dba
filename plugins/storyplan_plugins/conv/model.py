"""A language model made of one network for each level of each chain."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from math import inf
from pathlib import Path

import torch
from pydantic import JsonValue

from storyplan import Cost, LanguageModel, Request, Segment, StoryplanError, Training
from storyplan.toolkit import ADAMW, Descent, Layout, Progress, choose_device, fit, log, paid_tokens
from storyplan_plugins.conv import Conv
from storyplan_plugins.conv.design import new_stage
from storyplan_plugins.conv.pairs import Task, pairs, task_of
from storyplan_plugins.conv.stage import Stage
from storyplan_plugins.conv.stored import load_stages, save_stages

_NESTEROV = partial(torch.optim.SGD, momentum=0.99, nesterov=True, weight_decay=1e-7)
#: Each with its peak rate.
_DESCENTS = {"nesterov": (Descent(_NESTEROV, clip=0.1), 0.25), "adamw": (ADAMW, 1e-3)}


class ConvModel(LanguageModel):
    def __init__(self, options: Conv, weights: Path | None, device: str = "auto") -> None:
        self._options, self._device = options, choose_device(device)
        self.stages = load_stages(weights) if weights else {}
        for stage in self.stages.values():
            stage.network.to(self._device).eval()

    def generate(self, requests: Sequence[Request]) -> Mapping[Request, Segment]:
        waiting = defaultdict(list)
        for request in requests:
            waiting[task_of([*request.context, request.blank])].append(request)
        task = max(waiting, key=lambda task: len(waiting[task]))
        if task not in self.stages:
            raise self._untrained(task)
        return self.stages[task].decoder.generate(waiting[task])

    def score(self, layouts: Iterable[Layout]) -> Iterator[list[Cost]]:
        for layout in layouts:
            costs = [Cost()] * len(layout)
            for pair in pairs(layout):
                costs[len(pair) - 1] = self._cost(pair)
            yield costs

    def fit(
        self,
        train: Iterable[Layout],
        valid: Iterable[Layout],
        training: Training,
        folder: Path,
        progress: Progress,
    ) -> dict[str, JsonValue]:
        if training.learn_prompts:
            raise StoryplanError("conv only reads prompts. Leave out --learn-prompts.")
        descent, rate = _DESCENTS[self._options.optimizer]
        rate = training.learning_rate or rate
        training = training.model_copy(update={"learning_rate": rate})
        lessons, checks = _by_task(train), _by_task(valid)
        torch.manual_seed(training.seed)
        self.stages |= {task: self._pupil(task, each) for task, each in lessons.items()}
        data = {task: self.stages[task].examples(each) for task, each in lessons.items()}
        updates, before = sum(training.updates(len(each)) for each in data.values()), 0

        def overall(task: str, done: int, total: int | None = None, note: str = "") -> None:
            progress(task, before + done, updates, note)

        results: dict[str, JsonValue] = {}
        for number, (task, own) in enumerate(data.items()):
            log.info("Training the %s network of %s.", task.level, task.chain)
            stage, work = self.stages[task], folder / f"stage-{number}"
            network, held_out = stage.network.to(self._device), stage.examples(checks[task])
            results["/".join(task)] = fit(
                network, stage.loss, own, held_out, training, work, overall, descent
            )
            before += training.updates(len(own))
        tokens = training.epochs * sum(map(paid_tokens, data.values()))
        return {"updates": updates, "tokens": tokens, "learning_rate": rate, "networks": results}

    def save(self, folder: Path) -> None:
        save_stages(self.stages, folder)

    def _pupil(self, task: Task, lessons: Sequence[Layout]) -> Stage:
        stage = self.stages.get(task)
        if not self._options.fusion:
            return stage or new_stage(self._options, lessons)
        if not stage:
            raise StoryplanError(
                f"Fusion needs a first model for the {task.level} of {task.chain}. Train one "
                "without conv.fusion, and give it as --run."
            )
        return stage if stage.network.fusion else Stage(stage.network.fused(), stage.codec)

    def _cost(self, pair: Layout) -> Cost:
        task = task_of(pair)
        if task in self.stages:
            return self.stages[task].cost(pair)
        # A run that holds one stage is shown the whole chain, and another run's cost is taken.
        if any(known.chain == task.chain for known in self.stages):
            return Cost(inf)
        raise self._untrained(task)

    def _untrained(self, task: Task) -> StoryplanError:
        return StoryplanError(
            f"This conv model has no network for the {task.level} of {task.chain}. Train one: "
            f"storyplan train CORPUS --model conv --stages {task.chain} -o RUN."
        )


def _by_task(layouts: Iterable[Layout]) -> dict[Task, list[Layout]]:
    grouped = defaultdict(list)
    for layout in layouts:
        for pair in pairs(layout):
            grouped[task_of(pair)].append(pair)
    return grouped
