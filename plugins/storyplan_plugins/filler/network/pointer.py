"""The copy gate, and what it opens onto: the pronouns, and the entity's earlier mentions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from storyplan_plugins.filler.encoder import WIDTH
from storyplan_plugins.filler.english import capitalised
from storyplan_plugins.filler.history import FACTS, MOST_TARGETS, TARGET_FACTS, Past, Target
from storyplan_plugins.filler.network.surroundings import HIDDEN
from storyplan_plugins.filler.profiles import PROFILES
from storyplan_plugins.neural.blocks import DROPOUT, NEVER, Features, dense, pick
from storyplan_plugins.pronouns import SUBJECT

PRONOUNS = ["I" if form == "i" else form for form in SUBJECT]
#: In place of a profile's number. A likelihood is given no hint.
NO_HINT = len(PROFILES)
_PHRASE = 96
_PADDING = Target("", 0, 0, 0, False)


@dataclass(frozen=True)
class Choices:
    """For each of several mentions, log-probabilities that together sum to one."""

    #: (mentions, HIDDEN): what the speller starts from.
    states: Tensor
    #: (mentions,)
    spelling: Tensor
    #: (mentions, pronouns + targets, 2): as it is, and with a capital.
    pointing: Tensor
    pasts: Sequence[Past]

    def pointing_at(self, rows: Tensor, texts: Sequence[str]) -> Tensor:
        """(texts,): over all the choices in each text's row that would write it."""
        numbers = {text: number for number, text in enumerate(texts)}

        def numbered(choices: list[str]) -> list[list[int]]:
            return [[numbers.get(each, -1), numbers.get(capitalised(each), -1)] for each in choices]

        targets = torch.full((len(self.pasts), MOST_TARGETS, 2), -1)
        for row, past in enumerate(self.pasts):
            if past.targets:
                targets[row, : len(past.targets)] = torch.tensor(
                    numbered([each.text for each in past.targets])
                )
        written = torch.cat(
            [torch.tensor(numbered(PRONOUNS)).expand(len(targets), -1, 2), targets], 1
        )
        wanted = torch.tensor([numbers[text] for text in texts])[:, None, None]
        return (
            self.pointing[rows].masked_fill(written[rows] != wanted, 10 * NEVER).logsumexp((1, 2))
        )


class Pointer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.phrase = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(WIDTH, _PHRASE))
        self.facts = Features([*FACTS, NO_HINT + 1, 2], HIDDEN)
        self.join = nn.Linear(HIDDEN + _PHRASE, HIDDEN)
        self.think = nn.Sequential(
            nn.GELU(), dense(HIDDEN, 2 * HIDDEN), nn.Dropout(0.1), nn.Linear(2 * HIDDEN, HIDDEN)
        )
        self.norm = nn.LayerNorm(HIDDEN)
        self.gates = nn.Linear(HIDDEN, 2)
        self.pronouns = nn.Linear(HIDDEN, len(PRONOUNS))
        self.query = nn.Linear(HIDDEN, _PHRASE)
        self.target_facts = Features(TARGET_FACTS, _PHRASE)
        self.target = nn.Sequential(nn.GELU(), nn.Linear(_PHRASE, 1))

    def forward(
        self,
        surroundings: Tensor,
        pasts: Sequence[Past],
        hints: Tensor,
        is_open: Tensor,
        vectors: Callable[[Sequence[str]], Tensor],
    ) -> Choices:
        """`is_open` is False for a mention that has to be spelled."""
        targets = [
            [*each.targets, *[_PADDING] * (MOST_TARGETS - len(each.targets))] for each in pasts
        ]
        texts = [
            [past.anchor, *(t.text for t in row)] for past, row in zip(pasts, targets, strict=True)
        ]
        numbers: dict[str, int] = {}
        places = torch.tensor([[numbers.setdefault(t, len(numbers)) for t in row] for row in texts])
        phrases = pick(self.phrase(vectors(list(numbers))), places)

        facts = self.facts(*torch.tensor([past.facts for past in pasts]).T, hints, is_open)
        states = self.join(torch.cat([surroundings, phrases[:, 0]], -1)) + facts
        states = self.norm(states + self.think(states))

        target_facts = torch.tensor([[each[1:] for each in row] for row in targets]).unbind(-1)
        keys = self.query(states)[:, None] + phrases[:, 1:] / 4 + self.target_facts(*target_facts)
        absent = torch.arange(MOST_TARGETS) >= torch.tensor([[len(each.targets)] for each in pasts])
        scores = self.target(keys)[..., 0].float().masked_fill(absent, NEVER)
        scores = torch.cat([self.pronouns(states).float(), scores], 1).log_softmax(1)
        copy, capital = self.gates(states).float().unbind(-1)
        copy = copy.masked_fill(~is_open, NEVER)
        cased = logsigmoid(torch.stack([-capital, capital], -1))
        pointing = logsigmoid(copy)[:, None, None] + scores[..., None] + cased[:, None]
        return Choices(states, logsigmoid(-copy), pointing, pasts)
