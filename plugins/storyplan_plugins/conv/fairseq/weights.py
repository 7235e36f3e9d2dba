"""Copying fairseq's weights into our network."""

import torch
from torch import nn

from storyplan_plugins.conv.fairseq.checkpoint import Weights, places, under
from storyplan_plugins.conv.network import Network, Seq2Seq
from storyplan_plugins.conv.network.attention import Attention, SelfAttention
from storyplan_plugins.conv.network.linear import GroupLinear
from storyplan_plugins.conv.network.stack import Block, Stack

_PROJECTIONS = {"query": "in_proj_q", "key": "in_proj_k", "value": "in_proj_v"}
_NORMED = {
    "parametrizations.weight.original0": "weight_g",
    "parametrizations.weight.original1": "weight_v",
    "bias": "bias",
}


def fill(network: Network, theirs: Weights) -> None:
    decoder = under(theirs, "decoder")
    _seq2seq(network.seq2seq, under(theirs, "encoder"), decoder)
    _copy(network.head, decoder, "fc3")
    if fusion := network.fusion:
        encoder = under(theirs, "encoder.pretrained")
        _seq2seq(fusion.first, encoder, under(decoder, "pretrained_decoder"))
        _copy(fusion.join, decoder, "joining")
        gates = under(decoder, "gate1.0"), under(decoder, "gate2.0")
        fusion.gates.load_state_dict({k: torch.cat([each[k] for each in gates]) for k in gates[0]})


def _seq2seq(ours: Seq2Seq, encoders: Weights, decoder: Weights) -> None:
    _stack(ours.encoder, under(encoders, "encoder"), "attention")
    _stack(ours.decoder, decoder, "selfattention")


def _stack(ours: Stack, theirs: Weights, own_name: str) -> None:
    ours.places.load_state_dict({"weight": places(theirs)})
    for layer, name in ((ours.words, "embed_tokens"), (ours.into, "fc1"), (ours.out, "fc2")):
        _copy(layer, theirs, name)
    for at, block in enumerate(each for each in ours.blocks if isinstance(each, Block)):
        _copy(block.residual, theirs, f"projections.{at}")
        kernel, bias = (theirs[f"convolutions.{at}.{part}"] for part in ("weight", "bias"))
        flat = kernel.permute(2, 1, 0).flatten(1)
        block.convolution.load_state_dict({"weight": flat, "bias": bias})
        if block.source:
            _copy(block.source.query, theirs, f"attproj.{at}")
            _attention(block.source.attention, under(theirs, f"attention.{at}"))
        if block.own:
            _self_attention(block.own, under(theirs, f"{own_name}.{at}"))


def _self_attention(ours: SelfAttention, theirs: Weights) -> None:
    for our_name, name in (_PROJECTIONS | {"norm": "ln"}).items():
        _copy(ours.get_submodule(our_name), theirs, name)
    _attention(ours.attention, under(theirs, "attention"))


def _attention(ours: Attention, theirs: Weights) -> None:
    """fairseq has a module for each downsampled head, and otherwise one for all."""
    numbers = sorted({int(name) for key in theirs if (name := key.split(".")[0]).isdecimal()})
    shared = under(theirs, "attention_module")
    heads = [under(theirs, str(number)) for number in numbers] or [shared]
    for our_name, name in (_PROJECTIONS | {"each": "out_proj"}).items():
        _groups(ours.get_submodule(our_name), [under(head, name) for head in heads])
    _groups(ours.out, [under(shared or theirs, "out_proj")])


def _groups(ours: nn.Module, groups: list[Weights]) -> None:
    """Each group has the same weight-normed layers, in the order of their names."""
    names = sorted(key.removesuffix("bias") for key in groups[0] if key.endswith("bias"))
    for at, layer in enumerate(each for each in ours.modules() if isinstance(each, GroupLinear)):
        layer.load_state_dict(
            {
                our_part: torch.cat([group[names[at] + part] for group in groups])
                for our_part, part in _NORMED.items()
            }
        )


def _copy(ours: nn.Module, theirs: Weights, name: str) -> None:
    ours.load_state_dict(under(theirs, name))
