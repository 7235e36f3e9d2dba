"""The interface between chains and language models. Text goes in and text comes out."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from storyplan.component import Component
from storyplan.errors import StoryplanError
from storyplan.progress import Progress
from storyplan.registry import Plugins
from storyplan.run import MANIFEST
from storyplan.segment import Layout, Segment
from storyplan.targets import Target
from storyplan.training.options import Training

Ability = Literal["fit", "generate", "score"]

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M"
DEFAULT_REVISION = "93efa2f097d58c2a74874c7e644dbc9b0cee75a2"
#: Loads every model whose spec names no other back end.
DEFAULT_BACKEND = "hf"
NOT_A_NUMBER = "The model's output is not a number, so its weights are damaged. Replace them."
_INSTEAD = {
    "fit": " Train another model.",
    "score": " Choose --metrics that read written stories, or another model.",
}


class Sampling(BaseModel):
    """How each token is drawn. A setting that is given holds for plans and story alike."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    temperature: float = Field(default=0.85, ge=0, description="0 takes the likeliest token")
    top_k: int = Field(default=100, ge=0, description="Draw among this many tokens; 0 for all")
    top_p: float = Field(default=0.95, gt=0, le=1, description="Draw within this much probability")
    loop_penalty: float = Field(
        default=1.0, ge=0, description="How hard repetition is resisted; 0 for not at all"
    )
    guidance: float = Field(
        default=1.0, ge=0, description="How hard the text is led to its plan; 0 for not at all"
    )

    def for_plans(self) -> Self:
        """Plans are made of rare words. Kept to likely tokens, a planner can only copy itself."""
        return self._with_defaults(temperature=0.95, top_k=0, top_p=0.92)

    def for_instructed_plans(self) -> Self:
        """A model that has seen the grammar only once strays from it among unlikely tokens."""
        return self._with_defaults(temperature=0.6)

    def _with_defaults(self, **defaults: float) -> Self:
        settings = defaults | self.model_dump(exclude_unset=True)
        return self.model_construct(set(self.model_fields_set), **settings)


@dataclass(frozen=True, eq=False)
class Request:
    """Asks for the text and the end of the segment `blank`, which follows `context`."""

    #: The same for all requests of one story, so that a back end can keep its cache.
    story: object
    context: Layout
    blank: Segment
    sampling: Sampling
    seed: str
    max_words: int
    min_words: int = 0
    one_line: bool = False
    #: What the plans ask this text to hold, in order. Empty if `sampling.guidance` is 0.
    targets: Sequence[Target] = ()
    #: May be called with the text so far, when that much of it is final.
    on_text: Callable[[str], None] | None = None


class Cost(NamedTuple):
    """The negative log-likelihood of a segment's text and end."""

    nats: float = 0.0
    tokens: int = 0


class LanguageModel:
    """Implement the methods that the back end's `abilities` declare."""

    #: Pins the base model, so that a run finds the same one again.
    revision: str | None = None

    def generate(self, requests: Sequence[Request]) -> Mapping[Request, Segment]:
        """Answer at least one request. The others are asked again in the next call."""
        raise NotImplementedError

    def score(self, layouts: Iterable[Layout]) -> Iterator[list[Cost]]:
        """The cost of each segment of each layout. A given segment costs nothing."""
        raise NotImplementedError

    def fit(
        self,
        train: Iterable[Layout],
        valid: Iterable[Layout],
        training: Training,
        folder: Path,
        progress: Progress,
    ) -> dict[str, JsonValue]:
        """Train, resuming from any checkpoint in `folder`. Return figures for `run.json`."""
        raise NotImplementedError

    def save(self, folder: Path) -> None:
        """Write what `Backend.load` takes as `weights`."""
        raise NotImplementedError


class Backend(Component):
    """Loads the models whose spec is `NAME` or `NAME:ANYTHING`."""

    abilities: ClassVar[frozenset[Ability]]
    #: Whether `load` returns a `ChatModel`.
    chats: ClassVar[bool] = False
    #: Whether `fit` can train an adapter. If not, it is always given the method `full`.
    takes_adapter: ClassVar[bool] = True

    def check(self, spec: str) -> None:
        """Raise `StoryplanError` for what would stop `load`, before any work is done."""

    @abstractmethod
    def load(
        self, spec: str, revision: str | None, weights: Path | None, device: str
    ) -> LanguageModel: ...


def backend_for(spec: str, plugins: Plugins, ability: Ability) -> Backend:
    if (Path(spec) / MANIFEST).is_file():
        raise StoryplanError(f"{spec} is a run folder, not a model. Runs go with --run.")
    prefix = spec.partition(":")[0]
    backend = plugins.get(Backend, prefix if prefix in plugins.names(Backend) else DEFAULT_BACKEND)
    if ability not in backend.abilities:
        can = " and ".join(sorted(backend.abilities))
        fix = _INSTEAD.get(ability, "")
        raise StoryplanError(f"The model {spec} can't {ability}. It can only {can}.{fix}")
    return backend
