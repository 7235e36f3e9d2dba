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
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, cast

import pluggy

from storyplan.cache import source_checksum, stamp
from storyplan.component import Component, located
from storyplan.errors import StoryplanError, log, unknown, validating
from storyplan.storage import checksum

hookimpl = pluggy.HookimplMarker("storyplan")

Options = Mapping[str, Mapping[str, object]]

_BUNDLED = "storyplan_plugins"
_NAME = re.compile(r"[a-z][a-z0-9_-]*")
_HEADERS = {"chain", "prompt", "characters", "story", "human"}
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
                classes = self._announced(source, source.partition(":")[0], load)
            except StoryplanError as error:
                log.warning("%s The other plugins still work.", error)
            else:
                self._add(source, classes)
        self._installed = list(self.classes.values())
        for file in self.files:
            # A name of its own, so that a file called keyword.py shadows nothing.
            module = f"storyplan_file_{sha256(bytes(file)).hexdigest()[:8]}"
            load = partial(_import_file, file, module)
            self._add(str(file), self._announced(str(file), module, load))
        self._texts = {file: file.read_bytes() for file in self.files}
        self._options = self._grouped(self.settings)
        #: The components that the user gave options to.
        self.configured = list(self._options)
        for name in self.configured:
            self.get(Component, name)

    def names(self, kind: type[Component]) -> list[str]:
        return sorted(name for name, cls in self.classes.items() if issubclass(cls, kind))

    def is_bundled(self, name: str) -> bool:
        return self.sources[name].startswith(f"{_BUNDLED}.")

    def get[C: Component](self, kind: type[C], name: str) -> C:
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

    def fingerprint(self) -> str:
        """Covers storyplan's and the plugins' code, the options, and the files that those name."""
        options = sorted((name, sorted(each.items())) for name, each in self._options.items())
        values = [self.annotator, *(value for _, each in options for _, value in each)]
        texts = list(self._texts.values())
        return checksum([self._installed_code(), texts, options, self.annotator, stamp(values)], 16)

    def __copy__(self) -> Self:
        plugins = object.__new__(type(self))
        vars(plugins).update(vars(self))
        return plugins

    def __getstate__(self) -> tuple[Any, ...]:
        """Another process loads the plugins for itself, and is sent the text of each file."""
        return self._texts, self.settings, self.annotator, self._options, self._installed_code()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        texts, settings, annotator, options, code = state
        Plugins.__init__(
            self, [self._at_hand(*each) for each in texts.items()], settings, annotator
        )
        self._options = options
        if code != self._installed_code():
            raise StoryplanError(
                "A worker has other code for storyplan or its installed plugins. Install the same "
                "everywhere, and restart the workers."
            )

    def _at_hand(self, file: Path, text: bytes) -> Path:
        """`file`, or a copy where this machine lacks it or it was edited since."""
        if file.is_file() and file.read_bytes() == text:
            return file
        folder = TemporaryDirectory(prefix="storyplan-")
        vars(self).setdefault("_copies", []).append(folder)  # It lasts as long as the plugins do.
        (Path(folder.name) / file.name).write_bytes(text)
        return Path(folder.name) / file.name

    def _installed_code(self) -> str:
        modules = {__name__, *(cls.__module__ for cls in self._installed)}
        return source_checksum(*(sys.modules[name] for name in sorted(set(map(_package, modules)))))

    def _announced(
        self, source: str, module: str, load: Callable[[], object]
    ) -> list[type[Component]]:
        try:
            others = self._manager.get_plugins()
            self._manager.register(load())
            answers = self._manager.subset_hook_caller("storyplan_components", others)()
            return [_checked(cls) for answer in answers for cls in answer]
        except (Exception, SystemExit) as error:
            cause = located(error, module).rstrip(".")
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


def _package(module: str) -> str:
    """The outermost package that holds `module`, other than a namespace."""
    names = accumulate(module.split("."), "{}.{}".format)
    return next((name for name in names if getattr(sys.modules[name], "__file__", None)), __name__)


def _import_file(path: Path, name: str) -> object:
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
