"""Engines in plain torch, for accelerators and for models that have no ONNX graph."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

from storyplan.models.engines import Engine, Floats, Row
from storyplan.models.focus.head import FocusHead, changing_states

#: Architectures whose only mixing of positions is plain causal attention.
PACKABLE = {"gpt2", "gpt_neox", "llama", "mistral", "olmo2", "phi", "qwen2", "qwen3"}
_GROWTH = 256


class _TorchEngine(Engine):
    def __init__(self, network: Any, focus: FocusHead | None = None) -> None:
        super().__init__()
        self._network, self._focus = network, focus

    @torch.inference_mode()
    def _logits(self, rows: Sequence[Row]) -> Floats:
        return self._forward(rows).float().cpu().numpy()

    @torch.inference_mode()
    def read(self, tokens: Sequence[int], count: int) -> Floats:
        output = self._network(input_ids=self._tensor([tokens]), use_cache=False)
        return np.asarray(output.logits[0, -count:].float().cpu())

    @abstractmethod
    def _forward(self, rows: Sequence[Row]) -> Tensor: ...

    def _run(self, rows: Sequence[Row], **inputs: Any) -> Any:
        """The network's output for the tokens that `rows` have not cached, as one sequence."""
        if (head := self._focus) is None:
            return self._network(**inputs)

        def focused(states: Tensor) -> Tensor:
            parts = states[0].split([len(row.tokens) - row.cached for row in rows])
            pairs = zip(rows, parts, strict=True)
            return torch.cat([row.focused(head.attention, part) for row, part in pairs])[None]

        with changing_states(self._network, focused):
            return self._network(**inputs)

    def _tensor(self, values: Sequence[object]) -> Tensor:
        return torch.tensor(values, device=self._network.device)


class PackedEngine(_TorchEngine):
    """Feeds the new tokens of all stories as one sequence, so that nothing is padded."""

    def __init__(self, network: Any, focus: FocusHead | None = None) -> None:
        super().__init__(network, focus)
        AttentionInterface.register("storyplan", _packed_attention)
        network.set_attn_implementation("storyplan")

    def _forward(self, rows: Sequence[Row]) -> Tensor:
        places = [(row, at) for row in rows for at in range(row.cached, len(row.tokens))]
        last = [index for index, (row, at) in enumerate(places) if at == len(row.tokens) - 1]
        output = self._run(
            rows,
            input_ids=self._tensor([[row.tokens[at] for row, at in places]]),
            position_ids=self._tensor([[at for _, at in places]]),
            logits_to_keep=self._tensor(last),
            use_cache=False,
            storyplan_rows=rows,
        )
        return torch.as_tensor(output.logits[0])


class SerialEngine(_TorchEngine):
    """One story at a time with the model's own cache, for any architecture."""

    def _forward(self, rows: Sequence[Row]) -> Tensor:
        logits = []
        for row in rows:
            cache, length = row.cache or (None, 0)
            # Recurrent and sliding caches can neither go back nor take several tokens at once.
            if cache is None or not length == row.cached == len(row.tokens) - 1:
                cache, row.cached = None, 0
            tokens = self._tensor([row.tokens[row.cached :]])
            output = self._run([row], input_ids=tokens, cache=cache, use_cache=True)
            row.cache = output.get("cache"), len(row.tokens)
            logits.append(output.logits[0, -1].clone())
        return torch.stack(logits)


def engine_for(network: Any, focus: FocusHead | None) -> Engine:
    config = network.config
    if config.model_type not in PACKABLE or getattr(config, "sliding_window", None):
        return SerialEngine(network, focus)
    return PackedEngine(network, focus)


def _packed_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    storyplan_rows: Sequence[Row] = (),
    **options: Any,
) -> tuple[Tensor, None]:
    """Each story's queries [1, heads, new, size] attend to that story's cache alone."""
    if not storyplan_rows:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    counts = [len(row.tokens) - row.cached for row in storyplan_rows]
    pairs = torch.cat([key, value]).split(counts, dim=2)
    outputs = []
    for row, queries, pair in zip(storyplan_rows, query.split(counts, dim=2), pairs, strict=True):
        held = _extend(row, module, pair)
        mask = None
        if queries.shape[2] > 1:
            shape = queries.shape[2], held.shape[2]
            mask = torch.ones(shape, dtype=torch.bool, device=held.device).tril(row.cached)
        outputs.append(
            scaled_dot_product_attention(
                queries, held[:1], held[1:], mask, scale=options.get("scaling"), enable_gqa=True
            )
        )
    return torch.cat(outputs, dim=2).transpose(1, 2).contiguous(), None


def _extend(row: Row, layer: object, pair: Tensor) -> Tensor:
    """Add keys and values [2, heads, new, size] to a layer's cache, and return all it holds."""
    row.cache = row.cache or {}
    length, held = len(row.tokens), row.cache.get(layer, pair[:, :, :0])
    if held.shape[2] < length:
        grown = pair.new_empty(*pair.shape[:2], length + _GROWTH, pair.shape[3])
        grown[:, :, : row.cached] = held[:, :, : row.cached]
        held = row.cache[layer] = grown
    held[:, :, row.cached : length] = pair
    return torch.as_tensor(held[:, :, :length])
