"""Options that several commands share. A group of them reaches its command as one object."""

import os
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from click.core import ParameterSource
from pydantic import BaseModel

from storyplan.cast import read_cast
from storyplan.cli.output import check_not_input
from storyplan.corpus import SPLITS, Corpus
from storyplan.errors import StoryplanError, validating
from storyplan.recordfile import FORMATS
from storyplan.registry import Plugins
from storyplan.shards import Workers
from storyplan.textfile import read_lines

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_NAME = re.compile(r"\S{1,200}\.\w+")
#: Where in click's `meta` that option waits for the plugins to be built.
_BASE_URL = "storyplan.base_url"


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def built(name: str, build: Callable[..., object], *keys: str) -> Decorator:
    """Replace the command's arguments `keys` by the one argument `name`, built from them."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> Any:
            value = build(**{key: arguments.pop(key) for key in keys})
            return command(**arguments, **{name: value})

        return run

    return decorate


def fields_of(model: type[BaseModel], name: str) -> Decorator:
    """An option for each of the model's fields, so that each is defined once."""

    def build(**values: object) -> BaseModel:
        source = click.get_current_context().get_parameter_source
        given = {key: v for key, v in values.items() if source(key) is not ParameterSource.DEFAULT}
        with validating("Bad option"):
            return model(**given)

    options = []
    for key, field in model.model_fields.items():
        kind: Any = field.annotation
        if get_origin(kind) is not Literal and get_args(kind):  # Optional
            kind = get_args(kind)[0]
        options.append(
            click.option(
                "--" + key.replace("_", "-"),
                type=click.Choice(get_args(kind)) if get_origin(kind) is Literal else kind,
                is_flag=kind is bool,
                default=field.default,
                show_default=True,
                help=f"{field.description}.",
            )
        )
    return together(*options, built(name, build, *model.model_fields))


def _plugins(
    plugin: tuple[Path, ...], settings: tuple[str, ...], annotator: str | None = None
) -> Plugins:
    settings += _base_url_setting(plugin)
    for setting in settings:
        if "=" not in setting:
            raise StoryplanError(f"--set {setting} has no value. Write NAME.OPTION=VALUE.")
    pairs = (setting.split("=", 1) for setting in settings)
    return Plugins(plugin, {key.strip(): value for key, value in pairs}, annotator)


def _base_url_setting(files: tuple[Path, ...]) -> tuple[str, ...]:
    context = click.get_current_context()
    if (url := context.meta.get(_BASE_URL)) is None:
        return ()
    name = (context.params["model"] or "").partition(":")[0]
    if not (backend := Plugins(files).classes.get(name)) or "base_url" not in backend.model_fields:
        raise StoryplanError("--base-url is for a server's model. Give --model openai:NAME.")
    return (f"{name}.base_url={url}",)


_plugin_options = together(
    click.option("--plugin", multiple=True, type=INPUT_FILE, help="Load a plugin from a .py file."),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        help="Set a plugin's option; `storyplan plugins` lists them.",
    ),
)
plugin_options = together(_plugin_options, built("plugins", _plugins, "plugin", "settings"))
abstraction_options = together(
    click.option(
        "--annotator", metavar="NAME", help="An annotator or spaCy pipeline, for the layers it has."
    ),
    _plugin_options,
    built("plugins", _plugins, "plugin", "settings", "annotator"),
)


def _cast(cast: str) -> str:
    if os.path.isfile(cast):  # noqa: PTH113
        check_not_input(click.get_current_context().params["output"], cast)
        if not read_cast(text := "".join(read_lines(cast))):
            raise StoryplanError(f"{cast} names no character. Write one a line, as: Mira (she)")
        return text
    if FILE_NAME.fullmatch(cast) and cast.rpartition(".")[2].islower():
        raise StoryplanError(f"There is no cast file {cast}. Check the path.")
    return cast


cast_option = together(
    click.option("--cast", default="", metavar="FILE|NAMES", help='As in "Mira (she), Tomas".'),
    built("cast", _cast, "cast"),
)


def _workers(scheduler: str | None, workers: int | None) -> Workers:
    if scheduler is not None and workers:
        raise StoryplanError("A Dask cluster has its own workers. Leave out --workers.")
    return workers or scheduler


#: Gives its command the one argument `workers`.
scheduler_option = together(
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
    click.option(
        "--workers", type=click.IntRange(1), help="Processes. [default: all cores, where they win]"
    ),
    built("workers", _workers, "scheduler", "workers"),
)
seed_option = click.option("--seed", type=int, help="[default: a new one, which is reported]")
limit_option = click.option(
    "--limit", type=click.IntRange(1), help="Take only the first N stories."
)
device_option = click.option("--device", default="auto", help="cpu, cuda, cuda:1, mps, …")


def _keep_base_url(context: click.Context, option: click.Parameter, url: str | None) -> None:
    context.meta[_BASE_URL] = url


def model_option(help: str) -> Decorator:
    """`--model`, and `--base-url`, which sets the option `base_url` of that model's back end."""
    return together(
        click.option("--model", metavar="SPEC", help=help),
        click.option(
            "--base-url",
            metavar="URL",
            callback=_keep_base_url,
            expose_value=False,
            help="The server of an openai:NAME model.",
        ),
    )


model_options = together(
    click.option("--run", metavar="DIR", help="A trained run. [default: the starter]"),
    model_option("A Hugging Face name or folder, as it comes, or openai:NAME."),
    device_option,
)


def _output_options(*formats: str) -> Decorator:
    file = click.Path(dir_okay=False, path_type=Path)
    return together(
        click.option("-o", "--output", type=file, help="Write to a file."),
        click.option("--format", type=click.Choice(formats), help="[default: by -o, else text]"),
    )


record_output_options = _output_options(*FORMATS)
report_output_options = _output_options("text", "json")


def _corpus(source: str | None, **columns: Any) -> Corpus | None:
    return None if source is None else Corpus(source, **columns)


def corpus_options(default_split: str, *, required: bool = True) -> Decorator:
    return together(
        click.argument("source", metavar="CORPUS" if required else "[CORPUS]", required=required),
        click.option(
            "--split", type=click.Choice([*SPLITS, "all"]), default=default_split, show_default=True
        ),
        limit_option,
        click.option("--prompt-column", metavar="NAME", help="The column of prompts."),
        click.option("--story-column", metavar="NAME", help="The column of stories."),
        click.option("--skip-bad-rows", is_flag=True, help="Warn of bad rows instead of stopping."),
        built("corpus", _corpus, "source", "prompt_column", "story_column", "skip_bad_rows"),
    )


def chains_option(help: str, *, required: bool) -> Decorator:
    return click.option(
        "--stages", "chains", multiple=True, required=required, metavar="A,B", help=help
    )


def one_chain_option(help: str, **settings: Any) -> Decorator:
    """`--stages` where a second one would otherwise silently replace the first."""

    def only(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> str | None:
        if len(given) > 1:
            raise click.BadParameter(f"give one chain, such as {','.join(given)}.")
        return given[0] if given else None

    return click.option(
        "--stages", multiple=True, callback=only, metavar="A,B", help=help, **settings
    )
