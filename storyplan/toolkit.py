"""What a back end needs to share storyplan's training and decoding loops. This imports torch."""

from storyplan.models.decoding import Decoder
from storyplan.models.devices import choose_device
from storyplan.models.engines import Engine, Floats, Row
from storyplan.models.hub import loading
from storyplan.models.huggingface import HuggingFaceModel
from storyplan.models.loss import Loss, score
from storyplan.models.tokens import FREE, Codec, Encoded, Focus
from storyplan.models.window import Example, examples
from storyplan.progress import Progress
from storyplan.segment import Layout
from storyplan.training.loop import fit

__all__ = [
    "FREE",
    "Codec",
    "Decoder",
    "Encoded",
    "Engine",
    "Example",
    "Floats",
    "Focus",
    "HuggingFaceModel",
    "Layout",
    "Loss",
    "Progress",
    "Row",
    "choose_device",
    "examples",
    "fit",
    "loading",
    "score",
]
