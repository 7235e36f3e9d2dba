"""A run's networks on disk: their shapes and vocabularies as JSON, and their weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from storyplan import StoryplanError
from storyplan_plugins.conv.codec import PairCodec
from storyplan_plugins.conv.network import Network
from storyplan_plugins.conv.network.shape import Shape
from storyplan_plugins.conv.pairs import Task
from storyplan_plugins.conv.stage import Stage
from storyplan_plugins.conv.vocabulary import Vocabulary

_INDEX, _WEIGHTS = "conv.json", "model.safetensors"


class _Entry(BaseModel):
    task: Task
    shape: Shape
    source: list[str]
    target: list[str]


class _Index(BaseModel):
    format: Literal[1] = 1
    stages: list[_Entry]


def save_stages(stages: Mapping[Task, Stage], folder: Path) -> None:
    entries = [
        _Entry(
            task=task,
            shape=stage.network.shape,
            source=stage.codec.source.words,
            target=stage.codec.target.words,
        )
        for task, stage in stages.items()
    ]
    (folder / _INDEX).write_text(_Index(stages=entries).model_dump_json(), encoding="utf-8")
    save_file(_together(stages).state_dict(), folder / _WEIGHTS)


def load_stages(folder: Path) -> dict[Task, Stage]:
    try:
        index = _Index.model_validate_json((folder / _INDEX).read_bytes())
        with torch.device("meta"):  # Spares drawing weights that the file's would replace.
            stages = {entry.task: _stage(entry) for entry in index.stages}
        _together(stages).load_state_dict(load_file(folder / _WEIGHTS), assign=True)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).partition("\n")[0].rstrip(".:")
        raise StoryplanError(
            f"Can't load {folder}: {cause}. Copy the run again, or upgrade storyplan."
        ) from error
    return stages


def _stage(entry: _Entry) -> Stage:
    codec = PairCodec(Vocabulary(entry.source), Vocabulary(entry.target))
    return Stage(Network(entry.shape), codec)


def _together(stages: Mapping[Task, Stage]) -> nn.Module:
    return nn.ModuleList(stage.network for stage in stages.values())
