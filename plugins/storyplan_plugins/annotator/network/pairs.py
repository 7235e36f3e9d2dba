"""Which earlier mentions each mention may refer to, and what plain facts hold of each pair."""

from collections.abc import Hashable, Iterable

import torch
from torch import Tensor

from storyplan_plugins.annotator.network.mentions import Mention
from storyplan_plugins.annotator.network.passage import Passage
from storyplan_plugins.neural.blocks import DISTANCES, bucket
from storyplan_plugins.pronouns import FORMS, SUBJECT, TITLES

SORTS = ("name", "noun", "pronoun", *FORMS)
_SPEECH = 7
#: How many values each of `Pairs.facts` takes.
FACTS = [*[DISTANCES] * 4, len(SORTS) ** 2 * _SPEECH, 8 * 3, 3, 3, 3 * DISTANCES, 3 * DISTANCES]
#: Candidates: the latest mentions, the latest nouns and names before those, and the latest with
#: the same head or first name however far back. So the cost of a mention is bounded.
_RECENT, _NOUNS, _NAMESAKES = 40, 32, 3


class Pairs:
    def __init__(self, passage: Passage, mentions: list[Mention]) -> None:
        self.mentions = mentions = sorted(mentions, key=lambda each: _turn(passage, each))
        self.starts, self.ends, self.heads = torch.tensor([each[:3] for each in mentions]).T
        words = [[word.lower() for word in passage.words[m.start : m.end]] for m in mentions]
        head_words = [passage.words[each.head].lower() for each in mentions]
        self.sorts = torch.tensor(
            [
                SORTS.index(SUBJECT.get(head, each.kind) if each.kind == "pronoun" else each.kind)
                for each, head in zip(mentions, head_words, strict=True)
            ]
        )
        self.quotations = passage.quotations[self.heads]
        self.quoted = self.quotations[:, 0] >= 0
        self._speeches = (passage.quotations[:, 0] == torch.arange(len(passage.words))).cumsum(0)
        self._sentences = passage.sentence_numbers[self.heads]
        self._texts = _numbered(map(tuple, words))
        self._titles = _numbered([None, *map(_title, words)])[1:]
        # One numbering for both, so that "Tom" meets "Tom Sawyer".
        keys = [SUBJECT.get(head, head) for head in head_words]
        firsts = [
            _first_name(passage, each) or key for each, key in zip(mentions, keys, strict=True)
        ]
        self._keys, self._firsts = _numbered([*keys, *firsts]).view(2, -1)
        self._same_sort = torch.nn.functional.one_hot(self.sorts, len(SORTS)).cumsum(0)
        self._namesakes = torch.cat(
            [_latest_alike(self._keys * 2 + self.quoted), _latest_alike(self._firsts)], 1
        )
        self._nouns = (self.sorts < 2).nonzero()[:, 0]

    def candidates(self, rows: Tensor) -> Tensor:
        """(rows, candidates): earlier mentions, or -1."""
        recent = rows[:, None] - 1 - torch.arange(_RECENT)
        before = torch.searchsorted(self._nouns, rows - _RECENT)[:, None] - torch.arange(_NOUNS)
        nouns = torch.cat([torch.tensor([-1]), self._nouns])[before.clamp(min=0)]
        found = torch.cat([recent.clamp(min=-1), nouns, self._namesakes[rows]], 1).sort().values
        found[:, 1:][found[:, 1:] == found[:, :-1]] = -1
        return found[:, (found >= 0).any(0)]

    def facts(self, rows: Tensor, others: Tensor) -> list[Tensor]:
        """Whole numbers of shape (rows, candidates), below those in `FACTS`."""
        one = rows[:, None]
        sort, other_sort = self.sorts[one], self.sorts[others]
        kind = sort.clamp(max=2)
        shared_name = (self._firsts[one] == self._firsts[others]) | (
            (self._keys[one] == self._firsts[others]) | (self._firsts[one] == self._keys[others])
        )
        match = (
            4 * (self._texts[one] == self._texts[others])
            + 2 * (self._keys[one] == self._keys[others])
            + shared_name
        )
        titled = (self._titles[one] > 0) & (self._titles[others] > 0)
        holds = (self.starts[one] <= self.heads[others]) & (self.heads[others] < self.ends[one])
        held = (self.starts[others] <= self.heads[one]) & (self.heads[one] < self.ends[others])
        sentences = bucket(self._sentences[one] - self._sentences[others])
        return [
            bucket(one - others),
            bucket(self.heads[one] - self.heads[others]),
            bucket(self._same_sort[one, other_sort] - self._same_sort[others, other_sort]),
            self._distance_to_speech(one, others),
            (sort * len(SORTS) + other_sort) * _SPEECH + self._speech(one, others),
            match * 3 + kind,
            titled * (1 + (self._titles[one] == self._titles[others])),
            holds + 2 * (held & ~holds),
            sentences * 3 + kind,
            bucket(self._speeches[self.heads[one]] - self._speeches[self.heads[others]]) * 3
            + self.quoted[one]
            + self.quoted[others],
        ]

    def _speech(self, one: Tensor, others: Tensor) -> Tensor:
        """0 to 2 unless both are quoted; then 3 to 6, by how many quotations apart they are."""
        apart = (self._speeches[self.heads[one]] - self._speeches[self.heads[others]]).abs()
        quoted = self.quoted[one] + 2 * self.quoted[others]
        return quoted + (quoted == 3) * apart.clamp(max=3)

    def _distance_to_speech(self, one: Tensor, others: Tensor) -> Tensor:
        """How near a narrated mention is to the quotation around the other: it may be speaking."""
        gaps = torch.minimum(
            (self.quotations[one, 0] - self.heads[others]).abs(),
            (self.heads[others] - self.quotations[one, 1] + 1).abs(),
        )
        return bucket(gaps) * (self.quoted[one] & ~self.quoted[others])


def _turn(passage: Passage, mention: Mention) -> tuple[int, int]:
    """Quoted words wait for the end of their sentence, which often names their speaker."""
    after = int(passage.quotations[mention.head, 1])
    return (mention.head if after < 0 else int(passage.bounds[after - 1, 1]) - 1, mention.head)


def _title(words: list[str]) -> str | None:
    return TITLES.get(words[0].rstrip(".")) if len(words) > 1 else None


def _first_name(passage: Passage, mention: Mention) -> str | None:
    words = passage.words[mention.start : mention.end] if mention.kind == "name" else []
    names = (word.lower() for word in words if word[0].isupper())
    return next((name for name in names if name.rstrip(".") not in (*TITLES, "the")), None)


def _numbered(values: Iterable[Hashable]) -> Tensor:
    numbers: dict[Hashable, int] = {}
    return torch.tensor([numbers.setdefault(value, len(numbers)) for value in values])


def _latest_alike(keys: Tensor) -> Tensor:
    """(mentions, `_NAMESAKES`): the latest earlier mentions with the same key, or -1."""
    latest: dict[int, list[int]] = {}
    rows = []
    for number, key in enumerate(keys.tolist()):
        rows.append(latest.get(key, [-1] * _NAMESAKES))
        latest[key] = [number, *rows[-1][:-1]]
    return torch.tensor(rows)
