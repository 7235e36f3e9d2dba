"""One stage's network, as the shared loops see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.utils import parametrize

from storyplan import Cost
from storyplan.toolkit import (
    Decoder,
    Engine,
    Example,
    Floats,
    Focus,
    Layout,
    Loss,
    Row,
    examples,
    score,
)
from storyplan_plugins.conv.codec import PairCodec
from storyplan_plugins.conv.network import Network
from storyplan_plugins.conv.network.strand import Strand
from storyplan_plugins.conv.pairs import target_words

_TOKENS_PER_PASS = 4096


@dataclass(frozen=True)
class Stage:
    network: Network
    codec: PairCodec

    @property
    def context(self) -> int:
        return self.network.shape.encoder.positions + self.network.shape.decoder.positions

    @property
    def loss(self) -> Loss:
        head = self.network.head
        return Loss(self._states, head, head.weight.device, _TOKENS_PER_PASS)

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(ConvEngine(self.network), self.codec, self.context)

    def examples(self, pairs: Sequence[Layout]) -> list[Example]:
        return [each for pair in pairs for each in examples(self.codec.encode(pair), self.context)]

    def cost(self, pair: Layout) -> Cost:
        ((*_, paid),) = score([pair], self.codec, self.context, self.loss)
        return Cost(paid.nats + self.codec.target.spelling_nats(target_words(pair)), paid.tokens)

    def _states(self, tokens: Tensor, roles: Tensor) -> Tensor:
        """States at the targets' places, and zeros at the sources' and the padding's."""
        found = self.network([_strand(*row) for row in zip(tokens, roles, strict=True)])
        states: Tensor = found.new_zeros(*tokens.shape, found.shape[-1])
        states[tokens > 0] = found
        return states


class ConvEngine(Engine):
    """Computes only the words that are new. The network can't be trained or saved after this."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self._network = network
        for layer in list(network.modules()):
            if parametrize.is_parametrized(layer):
                parametrize.remove_parametrizations(layer, "weight")
            elif isinstance(layer, torch.nn.Linear):
                # A few rows are multiplied sooner by a matrix that is stored by column.
                layer.weight.data = layer.weight.data.T.contiguous().T

    @torch.inference_mode()
    def _logits(self, rows: Sequence[Row]) -> Floats:
        strands = list(map(self._resumed, rows))
        ends = accumulate(len(strand.tokens) - strand.start for strand in strands)
        logits: Tensor = self._network.head(self._network(strands)[[end - 1 for end in ends]])
        return logits.cpu().numpy()

    def _resumed(self, row: Row) -> Strand:
        device = self._network.head.weight.device
        whole = _strand(*(torch.tensor(each, device=device) for each in (row.tokens, row.roles)))
        start = max(row.cached - len(whole.source), 0)
        row.cache = row.cache if start else {}
        return Strand(whole.tokens, whole.verbs, whole.source, start, row.cache)


def _strand(tokens: Tensor, roles: Tensor) -> Strand:
    # Token 0 is padding, or else a target's last, from which nothing is predicted.
    target = tokens > 0
    return Strand(tokens[target], roles[target] == Focus.READ_AND_SEEN, ~tokens[tokens < 0])
