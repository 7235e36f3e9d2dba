"""Converting a model, and checking that it still says the same."""

from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from storyplan.errors import log
from storyplan.models.huggingface import HuggingFaceModel
from storyplan.models.onnx import graph
from storyplan.models.onnx.conversion import Conversion, Facts
from storyplan.models.onnx.runtime import Runtime
from storyplan.segment import End, Segment

#: In nats a token. Stories cost about 3, so this is 1.5% of their likelihood.
MOST_DIVERGENCE = 0.045
_OPENING = 2
#: Model-written. It shows how large each layer's inputs are.
_SAMPLE = [
    Segment("chain", "keyword"),
    Segment("prompt", "The last ferry of the night has one passenger too many."),
    Segment("keyword", "counted twice; wet footprints; 11 tickets; Captain Orsolya"),
    Segment(
        "story",
        "I counted twice, because the harbour master had fined us in March. Eleven tickets, twelve "
        'heads.\n\n"Who didn\'t pay?" Captain Orsolya asked. Nobody moved. Rain ran down the '
        "windows, and somewhere below us the engine coughed like an old dog.\n\nThen a boy pointed "
        "at the floor. Wet footprints led from the rail to the back bench, where a woman in a grey "
        'coat sat wringing out her hair. "Oh, I paid," she said softly. "In 1931. You\'re only '
        "late!\"\n\nWe took her across. What else could we do? She's been home for years now.",
        End.STOP,
        prose=True,
    ),
]


@torch.no_grad()
def convert(model: HuggingFaceModel) -> Conversion | None:
    """None if the model has no graph, or does not survive rounding."""
    network, tokenizer = model.merged(), model.tokenizer
    if not (graph.is_convertible(network) and tokenizer.is_fast):
        return None
    log.info("Converting the model to 8 bits, which is done once.")
    tokens = model.codec.encode(_SAMPLE).tokens[: model.context]
    output, sizes = _observed(network, tokens)
    layers = output.cache.layers
    opening = torch.cat(
        [part[..., :_OPENING, :] for each in layers for part in (each.keys, each.values)]
    )
    facts = Facts(
        context=model.context,
        is_small=model.is_small,
        opening=tokens[:_OPENING],
        cache_shape=opening.shape,  # type: ignore[arg-type]
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        all_special_ids=tokenizer.all_special_ids,
    )
    conversion = Conversion(
        facts.model_dump_json().encode(),
        tokenizer.backend_tokenizer.to_str().encode(),
        opening.numpy().tobytes(),
        graph.trunk(network, sizes, model.context),
        graph.head(network, sizes),
    )
    exact = output.logits[0, _OPENING:].log_softmax(-1)
    rounded = torch.from_numpy(Runtime(conversion).read(tokens)).log_softmax(-1)
    divergence = (exact.exp() * (exact - rounded)).sum(-1).mean()
    return conversion if divergence <= MOST_DIVERGENCE else None


def _observed(network: Any, tokens: list[int]) -> tuple[Any, graph.Sizes]:
    sizes: dict[nn.Module, Tensor] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        sizes[layer] = inputs[0][0, _OPENING:].square().mean(0).sqrt()

    with ExitStack() as hooks:
        for layer in network.modules():
            if isinstance(layer, nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(note))
        return network(input_ids=torch.tensor([tokens]), use_cache=True), sizes
