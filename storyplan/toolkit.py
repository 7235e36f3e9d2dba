"""What a back end needs to share storyplan's training and decoding loops. This imports torch."""

from typing import TYPE_CHECKING

from storyplan.errors import log
from storyplan.layout import PROMPT, bare
from storyplan.models.decoding import Decoder
from storyplan.models.devices import choose_device
from storyplan.models.engines import Engine, Floats, Row
from storyplan.models.hub import loading
from storyplan.models.loss import Loss, paid_tokens, score
from storyplan.models.tokens import FREE, Codec, Encoded, Focus
from storyplan.models.window import Example, examples
from storyplan.progress import Progress
from storyplan.run import Manifest
from storyplan.segment import Layout
from storyplan.storage import replacing
from storyplan.textfile import read_lines
from storyplan.training.folder import write_run
from storyplan.training.loop import ADAMW, Descent, fit

if TYPE_CHECKING:
    from storyplan.models.huggingface import HuggingFaceModel
else:

    def __getattr__(name: str) -> object:
        """Only a back end that builds on transformers waits the seconds that it takes to import."""
        if name != "HuggingFaceModel":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from storyplan.models.huggingface import HuggingFaceModel

        return HuggingFaceModel


__all__ = [
    "ADAMW",
    "FREE",
    "PROMPT",
    "Codec",
    "Decoder",
    "Descent",
    "Encoded",
    "Engine",
    "Example",
    "Floats",
    "Focus",
    "HuggingFaceModel",
    "Layout",
    "Loss",
    "Manifest",
    "Progress",
    "Row",
    "bare",
    "choose_device",
    "examples",
    "fit",
    "loading",
    "log",
    "paid_tokens",
    "read_lines",
    "replacing",
    "score",
    "write_run",
]
