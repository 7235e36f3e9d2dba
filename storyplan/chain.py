"""Chains: which decompositions may go together, and in what order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from storyplan.decomposition import Decomposition, EntityLevel, Kind, Plan
from storyplan.errors import StoryplanError, log
from storyplan.registry import Plugins

#: "keyword,fist" or ["keyword", "fist"].
Stages = str | Sequence[str]

STORY = "story"


@dataclass(frozen=True)
class Chain:
    """Plans, then interleaved plans, then at most one entity level."""

    decompositions: tuple[Decomposition, ...]

    @classmethod
    def parse(cls, stages: Stages, plugins: Plugins) -> Self:
        typed = stages if isinstance(stages, str) else ",".join(stages)
        names = typed.lower().replace(",", " ").split()
        if not names:
            choices = ", ".join(plugins.names(Decomposition))
            raise StoryplanError(f"The chain is empty. Name one or more of: {choices}.")
        found = [plugins.get(Decomposition, name) for name in dict.fromkeys(names)]
        found.sort(key=lambda each: list(Kind).index(each.kind))
        chain = cls(tuple(found))
        entities = [each for each in found if each.kind is Kind.ENTITY]
        if len(found) > 1 and found[0].kind is Kind.NONE:
            fault = f"{found[0].name!r} adds no level, so it stands alone"
            legal = [found[:1], found[1:]]
        elif len(entities) > 1:
            fault = "a chain has at most one entity level"
            legal = [[*found[: -len(entities)], entity] for entity in entities]
        elif len(found) < len(names):
            fault, legal = "a decomposition can appear only once", [found]
        else:
            return chain
        options = " or ".join(str(cls(tuple(option))) for option in legal)
        raise StoryplanError(f"Can't chain {','.join(names)}: {fault}. Try {options}.")

    def __str__(self) -> str:
        return ",".join(self.names)

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.decompositions]

    @property
    def levels(self) -> list[Plan | EntityLevel]:
        return [each for each in self.decompositions if isinstance(each, Plan | EntityLevel)]

    @property
    def needs(self) -> set[str]:
        """The annotation layers that its abstractors read."""
        return {need for level in self.levels for need in level.needs}

    @property
    def all_plans(self) -> list[Plan]:
        return self.plans + self.interleaved

    @property
    def plans(self) -> list[Plan]:
        """The plans that come before the story."""
        return self._plans(Kind.PLAN)

    @property
    def interleaved(self) -> list[Plan]:
        return self._plans(Kind.INTERLEAVED)

    @property
    def entity(self) -> EntityLevel | None:
        last = self.decompositions[-1]
        return last if isinstance(last, EntityLevel) else None

    @property
    def text_level(self) -> str:
        """The level that the realizer writes."""
        return self.entity.name if self.entity else STORY

    def _plans(self, kind: Kind) -> list[Plan]:
        return [each for each in self.levels if isinstance(each, Plan) and each.kind is kind]


def parse_chains(chains: str | Sequence[Stages], parse: Callable[[Stages], Chain]) -> list[Chain]:
    """The chains of a command that takes several. A string is one chain."""
    if not chains:
        raise StoryplanError("Name at least one chain with --stages.")
    return [parse(stages) for stages in ([chains] if isinstance(chains, str) else chains)]


def warn_of_idle_options(chains: Sequence[Chain], plugins: Plugins) -> None:
    used = {name for chain in chains for name in chain.names}
    for name in plugins.configured:
        if name in plugins.names(Decomposition) and name not in used:
            log.warning("The options of %s do nothing, because no chain here holds it.", name)
