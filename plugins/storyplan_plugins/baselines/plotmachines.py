"""PlotMachines: a paragraph is written from the outline, and from a memory of those before it."""

from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from storyplan import Segment
from storyplan.toolkit import Codec, Layout, Row, log
from storyplan_plugins.baselines.network import Cache, Condition, Network, new_counts

#: The memory's slots for the state of the story, beside one for each token of the outline.
_STATE_SLOTS = 100
_VECTORS_KEPT = 4096


class PlotMachinesNetwork(Network):
    def __init__(self, gpt2: Any, codec: Codec) -> None:
        super().__init__(gpt2, codec)
        width = self.width
        self._reader = deepcopy(gpt2).requires_grad_(False)
        self._state = nn.Parameter(0.02 * torch.randn(_STATE_SLOTS, width))
        self._from_paragraph = nn.Linear(width, 2 * width, bias=False)
        self._from_slot = nn.Linear(width, 2 * width, bias=False)
        self._queries = nn.ModuleList(nn.Linear(width, width) for _ in gpt2.h)
        self._answers = nn.ModuleList(nn.Linear(width, width) for _ in gpt2.h)
        for weight in self._answers.parameters():  # So that training starts from GPT-2's text.
            nn.init.zeros_(weight)
        self._has_warned = False
        self._vector = lru_cache(_VECTORS_KEPT)(self._read)

    def divide(self, before: Layout, segment: Segment) -> tuple[Layout, Condition]:
        if segment.prose and segment.paragraph is None and not self._has_warned:
            self._has_warned = True
            log.warning(
                "With no interleaved plan, PlotMachines takes a story for one paragraph, and never "
                "updates its memory. Add discourse to the stages."
            )
        outline = [each for each in before if not each.prose and each.paragraph is None]
        own = [e for e in before if e.paragraph is not None and e.paragraph == segment.paragraph]
        paragraphs = [self._vector(each.text.strip()) for each in before if each.prose]
        return [*outline, *own], Condition(self._tokens(outline), paragraphs)

    def start(self, condition: Condition) -> Cache:
        slots = torch.cat([self.gpt2.wte(condition.tokens), self._state])
        for paragraph in condition.paragraphs:
            proposal, gate = (self._from_paragraph(paragraph) + self._from_slot(slots)).chunk(2, -1)
            slots = normalize(slots + gate.sigmoid() * (proposal.tanh() - slots), dim=-1)
        memory = self._pairs(normalize(slots, dim=-1))
        previous = condition.paragraphs[-1] if condition.paragraphs else None
        return Cache([pair[:, :, :0] for pair in memory], memory=memory, opening=previous)

    def _attended(self, layer: int, states: Tensor, rows: Sequence[Row]) -> Tensor:
        queries = self._queries[layer](states).split(new_counts(rows))
        recalled = [
            self._look_up(layer, self._by_head(part), row.cache.memory[layer], None)
            for row, part in zip(rows, queries, strict=True)
        ]
        answers = self._answers[layer](torch.cat(recalled))
        dropped: Tensor = self.gpt2.h[layer].attn.resid_dropout(answers)
        return super()._attended(layer, states, rows) + dropped

    @torch.no_grad()
    def _read(self, paragraph: str) -> Tensor:
        """The mean of the states that GPT-2, as it was before training, gives a paragraph."""
        tokens = self._codec.encode_text(paragraph) or [self._codec.stop]
        inputs = self._tensor(tokens[: self.gpt2.config.n_positions])[None]
        (states,) = self._reader.eval()(inputs, use_cache=False).last_hidden_state
        # The mean is some 70 times as long as an embedding, which would derail GPT-2.
        return normalize(states.mean(0), dim=0)
