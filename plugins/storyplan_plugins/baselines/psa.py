"""Pseudo self-attention: an encoded condition joins the keys and values of every layer."""

from typing import Any

import torch
from torch import nn

from storyplan import Segment
from storyplan.toolkit import Codec, Layout
from storyplan_plugins.baselines.network import Cache, Condition, Network

_ENCODER_HEADS = 8


class PsaNetwork(Network):
    def __init__(self, gpt2: Any, codec: Codec) -> None:
        super().__init__(gpt2, codec)
        width, config = self.width, gpt2.config
        layers = [
            nn.TransformerEncoderLayer(
                width, _ENCODER_HEADS, 4 * width, config.resid_pdrop, norm_first=True
            )
            for _ in range(max(1, config.n_layer // 2))
        ]
        for layer in layers:  # Random outputs would drown the embeddings.
            nn.init.zeros_(layer.self_attn.out_proj.weight)
            for weight in layer.linear2.parameters():
                nn.init.zeros_(weight)
        self._encoder = nn.Sequential(*layers, nn.LayerNorm(width))
        for weight in self._projections.parameters():  # Random keys would derail GPT-2.
            nn.init.zeros_(weight)

    def divide(self, before: Layout, segment: Segment) -> tuple[Layout, Condition]:
        source = [each for each in before if not each.prose]
        return [each for each in before if each.prose], Condition(self._tokens(source))

    def start(self, condition: Condition) -> Cache:
        tokens, gpt2 = condition.tokens, self.gpt2
        # A condition may be longer than GPT-2 has positions.
        places = torch.arange(len(tokens), device=tokens.device) % gpt2.config.n_positions
        encoded = self._encoder(gpt2.drop(gpt2.wte(tokens) + gpt2.wpe(places)))
        return Cache(self._pairs(encoded), ahead=len(tokens))
