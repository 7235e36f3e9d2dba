"""A vector for each placeholder, from its window, its entity's other places and the whole story."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from storyplan_plugins.filler.blanks import Blank
from storyplan_plugins.filler.encoder import WIDTH, Scene
from storyplan_plugins.filler.setting import Setting
from storyplan_plugins.neural.blocks import DISTANCES, DROPOUT, Features, bucket, dense

HIDDEN = 256
_STORY = 64


class Surroundings(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.window = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Dropout(DROPOUT), nn.Linear(WIDTH, 2 * HIDDEN)
        )
        self.facts = Features([3, 2, 2, 2, 3, 4, DISTANCES, DISTANCES], 2 * HIDDEN)
        self.story = nn.Sequential(nn.LayerNorm(WIDTH), nn.Dropout(DROPOUT), dense(WIDTH, _STORY))
        self.wider = nn.Linear(HIDDEN + _STORY, HIDDEN)
        self.counts = Features([2, DISTANCES], HIDDEN)
        self.norm = nn.LayerNorm(HIDDEN)

    def forward(self, scene: Scene, setting: Setting) -> Tensor:
        """(blanks, HIDDEN)"""
        *facts, gaps, lines = torch.tensor(list(_facts(scene.blanks))).T
        level = torch.tensor(setting.hidden.number)
        own = self.window(scene.states.float()) + self.facts(
            *facts, level, bucket(gaps), bucket(lines)
        )
        own, shared = nn.functional.gelu(own.float()).chunk(2, -1)
        if setting.context != "none":
            whole = setting.context == "full"
            entity, counts = _entity_means(scene.blanks, shared, whole)
            seen = torch.full_like(scene.windows, len(scene.topics) - 1) if whole else scene.windows
            story = scene.topics.float().cumsum(0)[seen] / (seen[:, None] + 1)
            own = own + self.wider(torch.cat([entity, self.story(story).float()], -1))
            own = own + self.counts(torch.tensor(whole), bucket(counts))
        return self.norm.forward(own)


def _facts(blanks: list[Blank]) -> Iterator[tuple[int, ...]]:
    """The last two are the distance to the entity's last place: in placeholders and sentences."""
    latest: dict[str, int] = {}
    for at, blank in enumerate(blanks):
        last = blanks[latest.get(blank.entity, at)]
        speech = 0 if last.quotation < 0 else 1 + (last.quotation == blank.quotation)
        plain = (blank.capital, blank.opens_line, blank.quotation >= 0, blank.after[:1] == "'")
        yield *plain, speech, at - latest.get(blank.entity, at), blank.sentence - last.sentence
        latest[blank.entity] = at


def _entity_means(blanks: list[Blank], vectors: Tensor, whole: bool) -> tuple[Tensor, Tensor]:
    """The mean over each blank's entity, and the count: in the `whole` story, or up to there."""
    numbers: dict[str, int] = {}
    entities = torch.tensor([numbers.setdefault(each.entity, len(numbers)) for each in blanks])
    grouped, order = entities.sort(stable=True)
    totals = nn.functional.pad(vectors[order].cumsum(0), (0, 0, 1, 0))
    starts = torch.searchsorted(grouped, entities)
    ends = torch.searchsorted(grouped, entities, right=True) if whole else order.argsort() + 1
    return (totals[ends] - totals[starts]) / (ends - starts)[:, None], ends - starts
