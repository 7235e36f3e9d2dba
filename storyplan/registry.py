"""Finding plugins, and giving their components the user's options."""

import importlib
import importlib.metadata
import importlib.util
import inspect
import pkgutil
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Self, TypeVar, cast

import pluggy

from storyplan.component import Component
from storyplan.errors import StoryplanError, log, unknown, validating

hookimpl = pluggy.HookimplMarker("storyplan")

C = TypeVar("C", bound=Component)
Options = Mapping[str, Mapping[str, object]]

_BUNDLED = "storyplan_plugins"
_NAME = re.compile(r"[a-z][a-z0-9_-]*")
_HEADERS = {"chain", "prompt", "story", "human"}
NAME_RULE = f"lower-case letters, digits, - and _, other than {', '.join(sorted(_HEADERS))}"


class _Hooks:
    @pluggy.HookspecMarker("storyplan")
    def storyplan_components(self) -> None:
        """Return the plugin's `Component` classes."""


class Plugins:
    """The bundled plugins, the installed ones and those in `files`.

    `settings` holds options as `--set` takes them: `{"keyword.phrases": 5}`. `annotator` names
    an annotator or a spaCy pipeline, which then sets every layer that it has.
    """

    def __init__(
        self,
        files: Iterable[str | Path] = (),
        settings: Mapping[str, object] | None = None,
        annotator: str | None = None,
    ) -> None:
        self.files = list(dict.fromkeys(Path(file).resolve() for file in files))
        self.settings = dict(settings or {})
        self.annotator = annotator
        self.classes: dict[str, type[Component]] = {}
        self.sources: dict[str, str] = {}
        self._manager = pluggy.PluginManager("storyplan")
        self._manager.add_hookspecs(_Hooks)
        for source, load in _installed():
            try:
                classes = self._announced(source, load)
            except StoryplanError as error:
                log.warning("%s The other plugins still work.", error)
            else:
                self._add(source, classes)
        for file in self.files:
            self._add(str(file), self._announced(str(file), partial(_import_file, file)))
        self._options = self._grouped(self.settings)
        #: The components that the user gave options to.
        self.configured = list(self._options)
        for name in self.configured:
            self.get(Component, name)

    def names(self, kind: type[Component]) -> list[str]:
        return sorted(name for name, cls in self.classes.items() if issubclass(cls, kind))

    def is_bundled(self, name: str) -> bool:
        return self.sources[name].startswith(f"{_BUNDLED}.")

    def get(self, kind: type[C], name: str) -> C:
        """The component `name`, with its options set."""
        if name not in self.names(kind):
            raise unknown(label(kind), name, self.names(kind))
        with validating(f"Bad option for {name!r}"):
            return cast(C, self.classes[name].model_validate(self._options.get(name, {})))

    def with_defaults(self, defaults: Options, annotator: str | None = None) -> Self:
        """These plugins, with a run's options and annotator wherever the user gave none."""
        plugins = copy(self)
        plugins.annotator = self.annotator or annotator
        plugins._options = dict(self._options)
        for name in defaults.keys() & self.classes.keys():
            fields = self.classes[name].model_fields
            known = {key: value for key, value in defaults[name].items() if key in fields}
            plugins._options[name] = known | self._options.get(name, {})
        return plugins

    def _announced(self, source: str, load: Callable[[], object]) -> list[type[Component]]:
        try:
            others = self._manager.get_plugins()
            self._manager.register(load())
            answers = self._manager.subset_hook_caller("storyplan_components", others)()
            return [_checked(cls) for answer in answers for cls in answer]
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".rstrip(".")
            raise StoryplanError(f"The plugin {source} failed to load: {cause}.") from error

    def _add(self, source: str, classes: Iterable[type[Component]]) -> None:
        for cls in classes:
            if cls.name in self.classes:
                raise StoryplanError(
                    f"Both {self.sources[cls.name]} and {source} define {cls.name!r}. "
                    "Rename or remove one."
                )
            self.classes[cls.name], self.sources[cls.name] = cls, source

    def _grouped(self, settings: Mapping[str, object]) -> dict[str, dict[str, object]]:
        options: dict[str, dict[str, object]] = {}
        for key, value in settings.items():
            name, _, option = key.partition(".")
            if name not in self.classes:
                raise unknown("plugin", name, self.classes)
            fields = self.classes[name].model_fields
            if option not in fields:
                raise unknown("option", key, (f"{name}.{field}" for field in fields))
            options.setdefault(name, {})[option] = value
        return options


def label(kind: type[Component]) -> str:
    """`EntityFiller` as "entity filler"."""
    return re.sub(r"\B([A-Z])", r" \1", kind.__name__).lower()


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and name not in _HEADERS


def _installed() -> Iterable[tuple[str, Callable[[], object]]]:
    bundled = importlib.import_module(_BUNDLED)
    for module in pkgutil.iter_modules(bundled.__path__, f"{_BUNDLED}."):
        yield module.name, partial(importlib.import_module, module.name)
    for entry in importlib.metadata.entry_points(group="storyplan"):
        yield entry.value, entry.load


def _import_file(path: Path) -> object:
    # A name of its own, so that a file called keyword.py shadows nothing.
    name = f"storyplan_file_{sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ValueError("it is not a .py file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not hasattr(getattr(module, "storyplan_components", None), "storyplan_impl"):
        raise ValueError("it has no function storyplan_components() under @storyplan.hookimpl")
    return module


def _checked(cls: object) -> type[Component]:
    if not (isinstance(cls, type) and issubclass(cls, Component)):
        raise TypeError(f"storyplan_components() must return component classes, not {cls!r}")
    if inspect.isabstract(cls):
        raise TypeError(f"{cls.__name__} lacks {', '.join(sorted(cls.__abstractmethods__))}()")
    if required := [key for key, field in cls.model_fields.items() if field.is_required()]:
        raise TypeError(f"the option {cls.__name__}.{required[0]} needs a default")
    if isinstance(needs := getattr(cls, "needs", ()), str):
        raise TypeError(f"{cls.__name__}.needs must be a tuple: ({needs!r},)")
    if not is_name(getattr(cls, "name", "")):
        raise ValueError(f"{cls.__name__} needs a `name` of {NAME_RULE}")
    return cls
