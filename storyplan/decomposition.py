"""Decompositions: each adds one level to a chain, and bundles the stages for that level."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import ClassVar, Self

from pydantic import Field, JsonValue

from storyplan.abstraction.story import SpanLike, Story
from storyplan.component import Component
from storyplan.stages import Abstractor
from storyplan.targets import Target

#: A numerator and a denominator. Both are summed over stories before they are divided.
Ratio = tuple[float, float]

#: The options that say who does a stage, rather than what the level holds.
STAGE_OPTIONS = {"planner", "realizer", "filler"}
DEFAULT_FILLER = "pointer"


class Kind(Enum):
    """The kinds of level, in the order that a chain holds them."""

    NONE = "no level"
    PLAN = "plan"
    INTERLEAVED = "interleaved plan"
    ENTITY = "entity level"


class Decomposition(Component):
    """Subclass `Plan`, `InterleavedPlan` or `EntityLevel`. This base adds no level."""

    realizer: str | None = Field(default=None, description="A realizer's name, or a run folder")

    @property
    def kind(self) -> Kind:
        return Kind.NONE

    @property
    def reads_prompt(self) -> bool:
        """Whether a chain with this decomposition shows the prompt to its model."""
        return True

    def level_options(self) -> dict[str, JsonValue]:
        """The options that shape the level, which a run remembers."""
        return self.model_dump(mode="json", exclude=STAGE_OPTIONS)

    def for_example(self) -> Self:
        """As it abstracts the one short story that a chat model is shown."""
        return self


class Plan(Decomposition, Abstractor):
    """A level that is written whole, before the story."""

    planner: str | None = Field(default=None, description="A planner's name, or a run folder")

    #: Whether a line break ends the generated level.
    one_line: ClassVar[bool] = False
    #: The planner is stopped here, for each line if interleaved, unless it ends by itself.
    max_words: ClassVar[int] = 600
    #: For a plan that grows with its story: its words for each of the story's. `--words` scales it.
    proportion: ClassVar[float | None] = None
    #: What messages call the head that `focus` asks for.
    focus_name: ClassVar[str] = "its attention head"

    @property
    def kind(self) -> Kind:
        return Kind.PLAN

    @property
    def focus(self) -> str | None:
        """Gives the planner an attention head that sees only some words of this level.

        A regular expression that ends in `\\Z`. It matches the level so far, of which it sees the
        last few words, whenever that ends inside such a word.
        """
        return None

    def parse(self, text: str) -> str:
        """What a person typed, in the level's grammar. Raise `StoryplanError` on a slip."""
        return text.strip()

    def check(self, text: str) -> None:
        """Raise `StoryplanError` to have a chat model try again. It is told the message."""
        self.parse(text)

    def repair(self, text: str) -> str:
        """What a model wrote, in the level's grammar."""
        return self.parse(text)

    def targets(self, level: str) -> Sequence[Target]:
        """The phrases that a text written from `level` should hold, in order."""
        return []

    def statistics(self, level: str) -> Mapping[str, Ratio]:
        """Figures for `storyplan stats`."""
        return {}


class InterleavedPlan(Plan):
    """A level with one line for each of `story.paragraphs`, written just before its paragraph.

    `parse`, `check`, `repair` and `targets` get one line at a time.
    """

    one_line = True
    max_words = 150

    @property
    def kind(self) -> Kind:
        return Kind.INTERLEAVED


class EntityLevel(Decomposition, Abstractor):
    """The story with a placeholder for each mention of an entity."""

    filler: str | None = Field(
        default=None, description=f"An entity filler's name; else {DEFAULT_FILLER}"
    )

    #: Whether a placeholder stands for the same words wherever it occurs.
    same_words: ClassVar[bool] = False

    @property
    def kind(self) -> Kind:
        return Kind.ENTITY

    def hides(self, pronoun: str) -> bool:
        """Whether a placeholder may stand for the forms of `pronoun`: "i", "he" or the like."""
        return not self.same_words and pronoun not in ("i", "we", "you")

    @abstractmethod
    def entities(self, story: Story) -> Iterable[Iterable[SpanLike]]:
        """The mentions of each entity. They may overlap: the earliest, then the longest, wins."""

    def abstract(self, story: Story) -> str:
        return story.show()
