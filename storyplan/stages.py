"""The four stages that a story passes through.

A run's language model plans and realizes unless a decomposition names a `Planner` or a
`Realizer`, so most plugins implement `Abstractor` alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from random import Random
from typing import TYPE_CHECKING, ClassVar, Self

from storyplan.abstraction.story import Story
from storyplan.cast import Character
from storyplan.component import Component
from storyplan.errors import StoryplanError
from storyplan.record import Record

if TYPE_CHECKING:
    from storyplan.decomposition import EntityLevel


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

    def serving(self, level: EntityLevel) -> Self:
        """This filler, set up for the placeholders of `level`."""
        return self

    def cast(self, draft: Record, given: Sequence[Character]) -> Sequence[Character]:
        """The characters that `fill` will find in `draft.cast`, chosen before any text is written.

        The language model reads a character's placeholder wherever a plan has its name.
        """
        if given:
            raise StoryplanError("It takes no cast.")
        return given

    @abstractmethod
    def fill(self, draft: Record, text: str, random: Random) -> list[str]:
        """One string for each placeholder in `text`, in order."""

    def score(self, record: Record, text: str) -> float:
        """The negative log-likelihood of `record.mentions` given `text`, in nats."""
        raise StoryplanError("It gives no likelihood, so its chain has no bound.")

    def score_candidates(
        self, record: Record, text: str, candidates: Mapping[int, Sequence[str]]
    ) -> Mapping[int, Sequence[float]]:
        """For some mentions by number, the nats of each candidate after the true earlier ones."""
        raise StoryplanError("It can't rank candidates.")
