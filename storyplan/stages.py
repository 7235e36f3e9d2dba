"""The four stages that a story passes through.

A run's language model plans and realizes unless a decomposition names a `Planner` or a
`Realizer`, so most plugins implement `Abstractor` alone.
"""

from abc import ABC, abstractmethod
from random import Random
from typing import ClassVar

from storyplan.abstraction.story import Story
from storyplan.component import Component
from storyplan.errors import StoryplanError
from storyplan.record import Record


class Abstractor(ABC):
    """Story → level. Deterministic."""

    #: The layers that `story.doc` must carry, such as "sentences". No others are computed.
    needs: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def abstract(self, story: Story) -> str: ...


class Planner(Component):
    """Prompt and coarser levels → level."""

    @abstractmethod
    def plan(self, draft: Record, random: Random) -> str: ...


class Realizer(Component):
    """Prompt and levels → the story, with placeholders if the chain has an entity level."""

    @abstractmethod
    def realize(self, draft: Record, random: Random) -> str: ...


class EntityFiller(Component):
    """Text with placeholders → the words of each mention."""

    @abstractmethod
    def fill(self, draft: Record, text: str, random: Random) -> list[str]:
        """One string for each placeholder in `text`, in order."""

    def score(self, record: Record, text: str) -> float:
        """The negative log-likelihood of `record.mentions` given `text`, in nats."""
        raise StoryplanError("It gives no likelihood, so its chain has no bound.")
