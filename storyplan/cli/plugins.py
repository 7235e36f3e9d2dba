"""`storyplan plugins`."""

import json
from typing import Any

import click

from storyplan.abstraction.annotator import Annotator
from storyplan.cli import options
from storyplan.cli.authoring import check_command, new_command
from storyplan.cli.output import table
from storyplan.component import Component
from storyplan.decomposition import STAGE_OPTIONS, Decomposition
from storyplan.evaluation.metric import Metric
from storyplan.models.base import Backend
from storyplan.registry import Plugins, label
from storyplan.stages import EntityFiller, Planner, Realizer

_KINDS = (Decomposition, Planner, Realizer, EntityFiller, Annotator, Backend, Metric)


@click.group("plugins", invoke_without_command=True, commands=[new_command, check_command])
@click.option("--format", type=click.Choice(["text", "json"]), default="text")
@options.plugin_options
def plugins_command(format: str, plugins: Plugins) -> None:
    """List the decompositions and other components, with their options."""
    if click.get_current_context().invoked_subcommand:
        return
    entries = [_entry(kind, name, plugins) for kind in _KINDS for name in plugins.names(kind)]
    click.echo(json.dumps(entries, indent=2) if format == "json" else _text(entries))


def _entry(kind: type[Component], name: str, plugins: Plugins) -> dict[str, Any]:
    component = plugins.get(kind, name)
    fields = type(component).model_fields
    return {
        "name": name,
        "type": label(kind),
        "kind": component.kind.value if isinstance(component, Decomposition) else label(kind),
        "description": component.description(),
        "source": plugins.sources[name],
        "options": {
            key: {"value": value, "description": fields[key].description or ""}
            for key, value in component.model_dump(mode="json").items()
        },
    }


def _text(entries: list[dict[str, Any]]) -> str:
    blocks = []
    for entry in entries:
        rows = [
            [f"    {entry['name']}.{key}={_typed(option['value'])}", option["description"]]
            for key, option in entry["options"].items()
            if option["value"] is not None or key not in STAGE_OPTIONS
        ]
        title = f"{click.style(entry['name'], bold=True)} ({entry['kind']}; {entry['source']})"
        blocks.append("\n".join(filter(None, [title, f"    {entry['description']}", table(rows)])))
    stages = "To replace a stage: --set NAME.planner=, .realizer= or .filler= a component or run."
    return "\n\n".join([*blocks, stages])


def _typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
