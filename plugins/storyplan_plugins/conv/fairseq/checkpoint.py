"""Reading an `fconv_self_att` checkpoint, without running anything in it."""

from argparse import Namespace
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Self

import torch
from torch import Tensor

from storyplan import StoryplanError
from storyplan_plugins.conv.network.shape import Heads, Layer, Shape, Side

Weights = dict[str, Tensor]
#: Such a file opens with a pickled magic number.
_BEFORE_ZIP = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"


class _Ignored:
    """Stands in for the meters that older releases saved beside the weights."""


_ALLOWED: list[Any] = [Namespace, defaultdict, dict] + [
    (_Ignored, f"fairseq.{module}.{kind}Meter")
    for module in ("meters", "logging.meters")
    for kind in ("Average", "Stopwatch", "Time")
]


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    #: The model's and the task's.
    options: dict[str, Any]
    weights: Weights

    @classmethod
    def read(cls, path: Path) -> Self:
        with path.open("rb") as file, torch.serialization.safe_globals(_ALLOWED):
            if file.peek().startswith(_BEFORE_ZIP):
                raise StoryplanError(
                    f"{path} is in the format of torch before 1.6, which can't be read safely. If "
                    "you trust it, save it again in a Python that has fairseq: "
                    "torch.save(torch.load(OLD, map_location='cpu'), NEW)"
                )
            try:
                saved = torch.load(file, map_location="cpu", weights_only=True)
            except UnpicklingError as error:
                raise StoryplanError(
                    f"{path} is no checkpoint, or holds objects that could run code when they are "
                    "loaded. Give a file as fairseq-train wrote it."
                ) from error
            except Exception as error:  # A cut file fails in many ways.
                raise StoryplanError(
                    f"{path} is damaged, or no checkpoint. Copy it again."
                ) from error
        parts = saved if isinstance(saved, dict) else {}
        config = parts.get("cfg") or {}
        options: dict[str, Any] = {}
        for each in (parts.get("args"), config.get("model"), config.get("task")):
            options |= vars(each) if isinstance(each, Namespace) else each or {}
        if not str(architecture := options.get("arch", "unknown")).startswith("fconv_self_att"):
            raise StoryplanError(
                f"The architecture of {path} is {architecture}. Only fairseq's fconv_self_att "
                "models can be imported."
            )
        return cls(path, options, parts.get("model", {}))

    @property
    def shape(self) -> Shape:
        """Sizes are read off the weights, as the options hold them in Python source."""
        projected = self.flag("project_input")
        own = Heads(
            count=self.options["multihead_self_attention_nheads"],
            projected=projected,
            gated=self.flag("gated_attention"),
            downsampled=self.flag("downsample"),
        )
        source = Heads(count=self.options["multihead_attention_nheads"], projected=projected)
        encoder = Heads(count=self.options["encoder_attention_nheads"])
        return Shape(
            encoder=self._side("encoder.encoder", "attention", Heads(), encoder),
            decoder=self._side("decoder", "selfattention", source, own),
        )

    def flag(self, name: str) -> bool:
        if (value := str(self.options.get(name, False)).strip()) not in ("True", "False"):
            raise StoryplanError(
                f"{self.path} has {name}={value!r}. Only True or False can be imported."
            )
        return value == "True"

    def _side(self, name: str, own_name: str, source: Heads, own: Heads) -> Side:
        weights, layers = under(self.weights, name), list[Layer]()
        while (kernel := weights.get(f"convolutions.{(at := len(layers))}.weight")) is not None:
            layers.append(
                Layer(
                    width=kernel.shape[2] // 2,
                    kernel=len(kernel),
                    reads_source=f"attproj.{at}.weight" in weights,
                    reads_itself=f"{own_name}.{at}.ln.weight" in weights,
                )
            )
        words, embedding = weights["embed_tokens.weight"].shape
        return Side(
            words=words,
            positions=len(places(weights)),
            embedding=embedding,
            layers=layers,
            output=len(weights["fc2.weight"]),
            dropout=self.options["dropout"],
            source_heads=source,
            own_heads=own,
        )


def under(weights: Weights, name: str) -> Weights:
    """The weights of one module."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): v for key, v in weights.items() if key.startswith(prefix)}


def places(side: Weights) -> Tensor:
    """fairseq counts places from just after its padding token, which is 1."""
    return side["embed_positions.weight"][2:]
