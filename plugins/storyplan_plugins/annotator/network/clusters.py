"""From the chances of links to entities, one mention at a time.

The network judges pairs. What must hold of a whole entity is enforced here.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor

from storyplan_plugins.annotator.network.links import Links
from storyplan_plugins.annotator.network.mentions import Mention
from storyplan_plugins.annotator.network.pairs import SORTS, Pairs
from storyplan_plugins.annotator.network.passage import Passage
from storyplan_plugins.pronouns import TITLES

_NEGLIGIBLE = 0.002
#: What a link keeps of its chance if it joins he with she, one with many, or two names.
_GENDER, _NUMBER, _NAMES = 0.02, 0.1, 0.05


class _Traits(NamedTuple):
    #: "he", "she", "they", "we" or "it", if the mention shows it.
    pronoun: str
    names: frozenset[str]
    #: Mentions that share a key are always one entity: a name, or the narrator.
    key: Hashable


@dataclass(eq=False)
class _Entity:
    mentions: list[Mention] = field(default_factory=list)
    pronouns: Counter[str] = field(default_factory=Counter)
    names: set[str] = field(default_factory=set)

    def fit(self, traits: _Traits) -> float:
        fit = 1.0
        if traits.pronoun and self.pronouns:
            pair = {traits.pronoun, self.pronouns.most_common(1)[0][0]}
            if pair == {"he", "she"}:
                fit = _GENDER
            elif len(pair) == 2 and pair != {"we", "they"}:
                fit = _NUMBER
        if traits.names and self.names and self.names.isdisjoint(traits.names):
            fit *= _NAMES
        return fit

    def add(self, mention: Mention, traits: _Traits) -> None:
        self.mentions.append(mention)
        self.pronouns.update(filter(None, [traits.pronoun]))
        self.names |= traits.names


def find_clusters(
    links: Links, passage: Passage, vectors: Tensor, mentions: list[Mention]
) -> list[list[Mention]]:
    if not mentions:
        return []
    pairs = Pairs(passage, mentions)
    sorts, quoted = pairs.sorts.tolist(), pairs.quoted.tolist()
    entities: list[_Entity] = []
    by_key: dict[Hashable, _Entity] = {}
    for rows, others, scores in links.forward(pairs, vectors):
        for row, candidates, (new, *chances) in zip(
            rows.tolist(), others.tolist(), scores.exp().tolist(), strict=True
        ):
            mention = pairs.mentions[row]
            traits = _traits(passage, mention, SORTS[sorts[row]], quoted[row])
            votes = defaultdict(float, {_Entity(): new})
            for other, chance in zip(candidates, chances, strict=True):
                if chance > _NEGLIGIBLE:
                    votes[entities[other]] += chance
            best = max(votes, key=lambda entity: votes[entity] * entity.fit(traits))
            entities.append(by_key.setdefault(traits.key, best) if traits.key else best)
            entities[-1].add(mention, traits)
    return sorted(sorted(entity.mentions) for entity in dict.fromkeys(entities))


def _traits(passage: Passage, mention: Mention, sort: str, is_quoted: bool) -> _Traits:
    if sort != "name":
        pronoun = sort if sort in ("he", "she", "they", "we", "it") else ""
        return _Traits(pronoun, frozenset(), "i" if sort == "i" and not is_quoted else None)
    words = passage.words[mention.start : mention.end]
    capitalised = [word.lower().rstrip(".") for word in words if word[0].isupper()]
    names = [word for word in capitalised if word != "the"]
    title = TITLES.get(names[0], "") if names else ""
    return _Traits(title, frozenset(names) - TITLES.keys(), tuple(names))
