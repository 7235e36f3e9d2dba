"""`--preset`, which fills in the options that the user left out."""

import re
from collections.abc import Mapping
from copy import copy
from typing import Any

import click
from click.core import ParameterSource

from storyplan.errors import log
from storyplan.presets import PRESETS, Preset


def with_preset(command: click.Command) -> click.Command:
    """The command with one more option."""

    def run(preset: str | None, **arguments: Any) -> Any:
        context = click.get_current_context()
        if preset:
            for key, value in _defaults(PRESETS[preset], arguments).items():
                if context.get_parameter_source(key) is ParameterSource.DEFAULT:
                    arguments[key] = value
                    context.set_parameter_source(key, ParameterSource.DEFAULT_MAP)
            if _trains(arguments):
                arguments["settings"] = (
                    *_settings(PRESETS[preset], arguments),
                    *arguments["settings"],
                )
            elif not (arguments["run"] or arguments["model"]):
                log.warning(
                    "The starter is not the model of %s. Train that, and add --run.", preset
                )
        return command.callback and command.callback(**arguments)

    option = click.Option(
        ["--preset"],
        type=click.Choice(list(PRESETS)),
        help="That paper's data cuts, models and sampling, where you give no other.",
    )
    extended = copy(command)
    extended.params, extended.callback = [*command.params, option], run
    return extended


def _trains(arguments: Mapping[str, Any]) -> bool:
    """`compare` does so on request, and `chain` has no options for it."""
    return bool(arguments.get("train_stories", "epochs" in arguments))


def _defaults(preset: Preset, arguments: Mapping[str, Any]) -> dict[str, object]:
    training = preset.training.model_dump(exclude_unset=True)
    values = preset.sampling.model_dump()
    values |= {key: v for key, v in training.items() if _trains(arguments) or key == "max_words"}
    if preset.words:
        values["words"] = f"{preset.words.least}:{preset.words.most}"
    # A run brings its model and chains, and a record its own chain.
    if not arguments["run"]:
        values["chains"] = (preset.stages,)
        if not arguments.get("source"):
            values["stages"] = preset.stages
        if _trains(arguments):
            values["model"] = preset.model
    return values


def _settings(preset: Preset, arguments: Mapping[str, Any]) -> list[str]:
    """Those of the decompositions in use. The user's come later, and so win."""
    used = re.split(r"[\s,]+", ",".join(arguments["chains"]).lower())
    return [f"{key}={value}" for key, value in preset.settings.items() if key.split(".")[0] in used]
