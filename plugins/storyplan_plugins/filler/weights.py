"""The filler's weights, in half precision, with the spellers' units in the file's header."""

import json
from functools import cache
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from storyplan.models.hub import loading
from storyplan_plugins.filler.network import Network

WEIGHTS = Path(__file__).with_name("weights.safetensors")


@cache
def load_network(path: Path | None = None) -> Network:
    path = path or WEIGHTS
    # Making the network draws random numbers, which must not disturb a seeded caller.
    with loading(path), torch.random.fork_rng(devices=[]), safe_open(path, "pt") as file:
        network = Network(json.loads((file.metadata() or {}).get("units", "{}")))
        network.load_state_dict(load_file(path))
    return network.eval().requires_grad_(False)


def save_network(network: Network, path: Path) -> None:
    halves = {name: each.half() for name, each in network.state_dict().items()}
    save_file(halves, path, {"units": json.dumps(network.units)})
