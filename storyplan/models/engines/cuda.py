"""An engine for NVIDIA GPUs, where a small model's kernels take longer to launch than to run.

A step is recorded once as a CUDA graph, and replayed. That needs fixed shapes and addresses, so
each story has a slot in one cache, and every slot takes one token.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from storyplan.models.engines import Floats, Row
from storyplan.models.engines.pytorch import TorchEngine, replace_attention
from storyplan.models.focus.head import FocusHead

#: The cache grows by so many tokens, and a text that is read is padded to a multiple of so many.
_GROWTH, _READ_PADDING = 512, 32


class SlotEngine(TorchEngine):
    def __init__(self, network: Any, focus: FocusHead | None = None) -> None:
        super().__init__(network, focus)
        replace_attention(network)
        #: For each layer, keys and values [2, slots, heads, capacity, size].
        self._cache: dict[object, Tensor] = {}
        self._slots = self._capacity = 0
        self._step = _Replayed(partial(self._states, slice(None)))
        self._read = _Replayed(self._pass)

    @torch.inference_mode()
    def read(self, tokens: Sequence[int], count: int) -> Floats:
        padding = [0] * (-len(tokens) % _READ_PADDING)
        states = self._read(
            self._tensor([[[*tokens, *padding]], [[*range(len(tokens)), *padding]]])
        )
        return np.asarray(self._head(states[0, : len(tokens)][-count:]).float().cpu())

    def _forward(self, rows: Sequence[Row]) -> Tensor:
        self._make_room(rows)
        tokens, places = [[0]] * self._slots, [[0]] * self._slots
        for row in rows:
            tokens[row.cache], places[row.cache] = row.tokens[-1:], [len(row.tokens) - 1]
        earlier = [self._fill(row) for row in rows]
        last = self._step(self._tensor([tokens, places]))
        states = [
            torch.cat([*each, last[row.cache]]) for row, each in zip(rows, earlier, strict=True)
        ]
        if head := self._focus:
            states = [row.focused(head.attention, s) for row, s in zip(rows, states, strict=True)]
        return self._head(torch.stack([each[-1] for each in states]))

    def _make_room(self, rows: Sequence[Row]) -> None:
        longest = max(len(row.tokens) for row in rows)
        slots, capacity = (
            max(self._slots, len(rows)),
            max(self._capacity, longest + -longest % _GROWTH),
        )
        if (slots, capacity) != (self._slots, self._capacity):
            self._step.forget()
            growth = 0, 0, 0, capacity - self._capacity, 0, 0, 0, slots - self._slots
            for layer, held in self._cache.items():
                self._cache[layer] = pad(held, growth)
            self._slots, self._capacity = slots, capacity
        free = sorted(set(range(slots)) - {row.cache for row in rows})
        for row in rows:
            row.cache = free.pop() if row.cache is None else row.cache

    def _fill(self, row: Row) -> list[Tensor]:
        """Cache all but a row's last token, and give the new ones' states, if there are any."""
        if not (tokens := row.tokens[row.cached : -1]):
            return []
        inputs = self._tensor([[tokens], [range(row.cached, len(row.tokens) - 1)]])
        return [self._states(slice(row.cache, row.cache + 1), inputs)[0]]

    def _states(self, slots: slice, inputs: Tensor) -> Tensor:
        places = inputs[1][:, None, :, None]
        seen = torch.arange(self._capacity, device=inputs.device) <= places

        def attend(layer: object, query: Tensor, pair: Tensor, scale: float | None) -> Tensor:
            if layer not in self._cache:
                _, _, heads, _, size = pair.shape
                self._cache[layer] = pair.new_zeros(2, self._slots, heads, self._capacity, size)
            keys, values = self._cache[layer][:, slots].scatter_(3, places.expand_as(pair), pair)
            # Heads that share their keys go as one longer query. `enable_gqa` would copy the cache.
            shared = query.unflatten(1, (keys.shape[1], -1))
            mask = seen.repeat(1, 1, shared.shape[2], 1)
            output = scaled_dot_product_attention(
                shared.flatten(2, 3), keys, values, mask, scale=scale
            )
            return output.reshape(query.shape)

        return self._pass(inputs, storyplan_attend=attend)

    def _pass(self, inputs: Tensor, **options: Any) -> Tensor:
        """Tokens and their places [2, rows, length] to states [rows, length, width]."""
        output = self._network.base_model(
            input_ids=inputs[0], position_ids=inputs[1], use_cache=False, **options
        )
        return torch.as_tensor(output[0])

    def _head(self, states: Tensor) -> Tensor:
        return torch.as_tensor(self._network.get_output_embeddings()(states))


class _Replayed:
    """A function, recorded for each shape of input. A call overwrites the last one's result."""

    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        self._function = function
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}

    def __call__(self, inputs: Tensor) -> Tensor:
        if not inputs.is_cuda:  # So that the slots can be tested with no GPU.
            return self._function(inputs)
        with torch.cuda.device(inputs.device):
            if inputs.shape not in self._graphs:
                self._function(inputs)  # What a first call sets up can't be recorded.
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph, stream=torch.cuda.Stream()):
                    self._graphs[inputs.shape] = graph, inputs, self._function(inputs)
            graph, recorded, result = self._graphs[inputs.shape]
            recorded.copy_(inputs)
            graph.replay()
        return result

    def forget(self) -> None:
        self._graphs.clear()
