"""A conditioned GPT-2 in the shared loops: each segment is a text with a condition of its own."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
import torch
from pydantic import JsonValue
from safetensors.torch import load_file, save_file
from torch import Tensor

from storyplan import Cost, LanguageModel, Request, Segment, StoryplanError, Training
from storyplan.toolkit import (
    Decoder,
    Engine,
    Example,
    Floats,
    HuggingFaceModel,
    Layout,
    Loss,
    Progress,
    Row,
    examples,
    fit,
    loading,
    score,
)
from storyplan_plugins.baselines.network import Condition, Network, new_counts

#: Beside GPT-2's own files: the weights that are not GPT-2's.
_ADDED = "added.safetensors"
_GPT2 = "gpt2."


class ConditionedModel(LanguageModel):
    def __init__(
        self,
        architecture: type[Network],
        name: str,
        revision: str | None,
        weights: Path | None,
        device: str,
    ) -> None:
        self._architecture = architecture
        self._base = base = HuggingFaceModel(name, revision, weights, device)
        if base.network.config.model_type != "gpt2":
            raise StoryplanError(f"This baseline is built on GPT-2, and {name} is no GPT-2 model.")
        self.revision = revision or base.revision
        self._trained: Network | None = None
        self._asked: dict[Request, Request] = {}
        if weights:
            self._trained = self._new_network()
            with loading(weights):
                own = base.network.transformer.state_dict(prefix=_GPT2)
                self._trained.load_state_dict(own | load_file(weights / _ADDED))

    def generate(self, requests: Sequence[Request]) -> Mapping[Request, Segment]:
        self._asked = {each: self._asked.get(each) or self._rephrased(each) for each in requests}
        answers = self._decoder.generate(list(self._asked.values()))
        return {theirs: answers[ours] for theirs, ours in self._asked.items() if ours in answers}

    def score(self, layouts: Iterable[Layout]) -> Iterator[list[Cost]]:
        base = self._base
        for layout in layouts:
            costs = [Cost()] * len(layout)
            for index, text, condition in self._texts(layout):
                ((*_, costs[index]),) = score(
                    [text], base.codec, base.context, self._loss([condition])
                )
            yield costs

    def fit(
        self,
        train: Iterable[Layout],
        valid: Iterable[Layout],
        training: Training,
        folder: Path,
        progress: Progress,
    ) -> dict[str, JsonValue]:
        torch.manual_seed(training.seed)
        self._trained = self._trained or self._new_network()
        base, conditions = self._base, list[Condition]()

        def numbered(layouts: Sequence[Layout]) -> Iterator[Example]:
            for done, layout in enumerate(layouts, 1):
                for _, text, condition in self._texts(layout):
                    for each in examples(base.codec.encode(text), base.context):
                        yield each._replace(roles=np.full(len(each.tokens), len(conditions)))
                    conditions.append(condition)
                progress("Reading", done, len(layouts))

        data = list(numbered(list(train))), list(numbered(list(valid)))
        weights = torch.nn.ModuleList([base.network, self._trained])
        return fit(weights, self._loss(conditions), *data, training, folder, progress)

    def save(self, folder: Path) -> None:
        self._base.save(folder)
        weights = self._network.state_dict().items()
        save_file(
            {key: each for key, each in weights if not key.startswith(_GPT2)}, folder / _ADDED
        )

    @property
    def _network(self) -> Network:
        if self._trained is None:
            raise StoryplanError(
                "This baseline adds new layers to GPT-2, so it can't be used untrained. Make a run "
                "with `storyplan train --model ...`, and give it with --run."
            )
        return self._trained

    @cached_property
    def _decoder(self) -> Decoder:
        base = self._base
        return Decoder(_Engine(self._network, base.network.lm_head), base.codec, base.context)

    def _new_network(self) -> Network:
        gpt2 = self._base.network.transformer
        return self._architecture(gpt2, self._base.codec).to(gpt2.device).eval()

    def _texts(self, layout: Layout) -> Iterator[tuple[int, Layout, Condition]]:
        """For each paid segment: its index, a text in which only it is paid, and its condition."""
        for index, segment in enumerate(layout):
            if not segment.given:
                read, condition = self._network.divide(layout[:index], segment)
                given = [replace(each, given=True, focus=None) for each in read]
                yield index, [*given, replace(segment, focus=None)], condition

    def _rephrased(self, request: Request) -> Request:
        """The engine knows a row only by its `story`, so that carries the condition."""
        read, condition = self._network.divide(request.context, request.blank)
        return replace(request, context=read, story=condition)

    def _loss(self, conditions: Sequence[Condition]) -> Loss:
        """There is no focus head, so an example's roles serve to number its condition."""
        network, base = self._network, self._base

        def trunk(tokens: Tensor, roles: Tensor) -> Tensor:
            texts = zip(tokens.tolist(), roles[:, 0].tolist(), strict=True)
            rows = [Row(text, cache=network.start(conditions[number])) for text, number in texts]
            return network.forward(rows).view(*tokens.shape, -1)

        return Loss(trunk, base.network.lm_head, base.network.device, base.tokens_per_pass)


class _Engine(Engine):
    def __init__(self, network: Network, head: torch.nn.Module) -> None:
        super().__init__()
        self._network, self._head = network, head

    @torch.inference_mode()
    def _logits(self, rows: Sequence[Row]) -> Floats:
        for condition, row in self._rows.items():
            row.cache = row.cache or self._network.start(cast(Condition, condition))
        last = [states[-1] for states in self._network(rows).split(new_counts(rows))]
        logits: Floats = self._head(torch.stack(last)).float().cpu().numpy()
        return logits
