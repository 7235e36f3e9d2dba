"""The data cuts, models and sampling of each paper."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from storyplan.generation.words import Words
from storyplan.models.base import Sampling
from storyplan.training.options import Training


@dataclass(frozen=True)
class Preset:
    stages: str
    model: str
    training: Training
    #: Every field is given, so that each holds for plans too.
    sampling: Sampling
    words: Words | None = None
    #: Options of plugins, as `Plugins` takes them.
    settings: Mapping[str, object] = field(default_factory=dict)


PRESETS = {
    # conv's defaults are the paper's sizes, vocabularies and optimiser.
    "fan2019": Preset(
        stages="srl,coref",
        model="conv",
        training=Training(method="full", max_words=1000),
        sampling=Sampling(temperature=0.8, top_k=10, top_p=1, loop_penalty=0, guidance=0),
        words=Words(150, 250),
        settings={
            "srl.argument_words": 0,
            "srl.negation": False,
            "coref.keep_pronouns": "none",
            "coref.mention_words": 1000,
        },
    ),
    "fist2021": Preset(
        stages="fist",
        model="delimited:openai-community/gpt2",
        training=Training(method="full", epochs=3, learning_rate=5e-5, learn_prompts=True),
        sampling=Sampling(temperature=0.9, top_k=100, top_p=0.9, loop_penalty=0, guidance=0),
    ),
}
