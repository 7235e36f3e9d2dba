"""A Hugging Face model with four more tokens."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from storyplan.toolkit import Engine, Floats, HuggingFaceModel, Row
from storyplan_plugins.delimited.codec import DELIMITERS, DelimitedCodec


class DelimitedModel(HuggingFaceModel):
    codec: DelimitedCodec

    def __init__(self, name: str, revision: str | None, weights: Path | None, device: str) -> None:
        super().__init__(name, revision, weights, device)
        known = len(self.tokenizer)
        if (
            self.tokenizer.add_tokens(DELIMITERS, special_tokens=True)
            and len(self.tokenizer) > known
        ):
            self._embed_from(known)
        self.codec = DelimitedCodec(self.tokenizer)

    def new_engine(self) -> Engine:
        return _EventEngine(super().new_engine(), self.codec)

    @torch.no_grad()
    def _embed_from(self, known: int) -> None:
        """New tokens start near the mean. Near zero, they would take all of GPT-2's probability."""
        network = self.network
        network.resize_token_embeddings(len(self.tokenizer), mean_resizing=False)
        for layer in (network.get_input_embeddings(), network.get_output_embeddings()):
            old, new = layer.weight[:known], layer.weight[known:]
            noise = torch.randn(new.shape, generator=torch.Generator().manual_seed(0))
            new.copy_(old.mean(0) + 0.1 * old.std() * noise.to(new.device))


class _EventEngine(Engine):
    """The decoding loop ends a segment on `codec.next`, so in an event that is the event's end."""

    def __init__(self, inner: Engine, codec: DelimitedCodec) -> None:
        super().__init__()
        self._inner, self._codec = inner, codec

    def read(self, tokens: Sequence[int], count: int) -> Floats | None:
        return self._inner.read(tokens, count)

    def _logits(self, rows: Sequence[Row]) -> Floats:
        codec = self._codec
        logits = self._inner.step({row: (row.tokens, list(row.roles)) for row in rows})
        for own, row in zip(logits, rows, strict=True):
            if codec.is_in_event(row.tokens):
                own[[codec.next, codec.stop]] = own[codec.event_end], -np.inf
            else:
                own[codec.separator] = -np.inf
        return logits
