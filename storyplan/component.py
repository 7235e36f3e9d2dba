"""What all things that a plugin can announce have in common."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict

from storyplan.errors import StoryplanError

_OURS = {"storyplan", "storyplan_plugins"}


class HubModel(NamedTuple):
    """A model by its name on the Hugging Face hub, or by its folder."""

    name: str
    revision: str | None = None


class Component(BaseModel):
    """A named part whose fields are its options: `--set NAME.FIELD=VALUE`."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: ClassVar[str]

    @classmethod
    def description(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]

    def hub_models(self) -> Iterable[HubModel]:
        """The models that it loads, which `storyplan download` fetches."""
        return ()

    def uses_model(self) -> bool:
        """Work with a model stays in one process, unless the user asks for more."""
        return any(self.hub_models())


def uses_model(*components: Component) -> bool:
    return any(each.uses_model() for each in components)


@contextmanager
def blaming(component: Component, story_id: str) -> Iterator[None]:
    """Report a failure in a plugin's code with the plugin, the story and the line."""
    subject = f"{component.name!r} failed" + (f" on story {story_id}" if story_id else "")
    try:
        yield
    except StoryplanError as error:
        raise StoryplanError(f"{subject}: {error}") from error
    except Exception as error:
        raise StoryplanError(f"{subject}: {located(error, type(component).__module__)}") from error


@contextmanager
def blaming_plugins() -> Iterator[None]:
    """Report a failure that came through any outside plugin's code, wherever that was called."""
    try:
        yield
    except StoryplanError, BrokenPipeError:
        raise
    except Exception as error:
        if not _last_line(error):
            raise
        raise StoryplanError(f"A plugin failed: {located(error)}") from error


def located(error: BaseException, module: str | None = None) -> str:
    """The error, with the last line that it passed of an outside plugin, or else of `module`."""
    return f"{type(error).__name__}: {error}{_last_line(error) or _last_line(error, module)}"


def _last_line(error: BaseException, module: str | None = None) -> str:
    outside = {_package(cls.__module__) for cls in _subclasses(Component)} - _OURS
    lines = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if (name := frame.f_globals.get("__name__", "")) == module or _package(name) in outside
    ]
    return "".join(lines[-1:])


def _subclasses(cls: type[Component]) -> Iterator[type[Component]]:
    for each in cls.__subclasses__():
        yield each
        yield from _subclasses(each)


def _package(module: str) -> str:
    return module.partition(".")[0]
