"""A Hugging Face model that writes through its conversion, and does all else in torch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from storyplan.cache import Cache, files_checksum
from storyplan.models.base import Cost, LanguageModel, Request
from storyplan.models.decoding import Decoder
from storyplan.models.engines.onnx import OnnxEngine
from storyplan.models.focus import FocusAttention
from storyplan.models.onnx.conversion import Conversion
from storyplan.models.onnx.runtime import Runtime
from storyplan.models.onnx.tokenizer import LightTokenizer
from storyplan.models.source import Source
from storyplan.models.tokens import Codec
from storyplan.progress import Progress
from storyplan.segment import Layout, Segment
from storyplan.training.options import Training

if TYPE_CHECKING:
    from storyplan.models.huggingface import HuggingFaceModel

_CONVERTED, _UNFIT = b"converted", b"unfit"


class ConvertedModel(LanguageModel):
    def __init__(self, source: Source) -> None:
        self._source, self.revision = source, source.revision
        here = Path(__file__).parent
        self._key = [*source.identity(), files_checksum([here / "graph.py", here / "convert.py"])]
        self._verdicts = Cache("onnx-verdicts")
        self._loaded: HuggingFaceModel | None = None
        if self._verdicts.get(self._key) != _CONVERTED:
            self._exact()  # A model that can't load is found before any work.

    def generate(self, requests: Sequence[Request]) -> Mapping[Request, Segment]:
        return self.decoder.generate(requests)

    def score(self, layouts: Iterable[Layout]) -> Iterator[list[Cost]]:
        return self._exact().score(layouts)

    def fit(
        self,
        train: Iterable[Layout],
        valid: Iterable[Layout],
        training: Training,
        folder: Path,
        progress: Progress,
    ) -> dict[str, JsonValue]:
        self._converted = None  # A conversion would have the weights from before.
        return self._exact().fit(train, valid, training, folder, progress)

    def save(self, folder: Path) -> None:
        self._exact().save(folder)

    @property
    def decoder(self) -> Decoder:
        return self._converted or self._exact().decoder

    def _exact(self) -> HuggingFaceModel:
        from storyplan.models.huggingface import HuggingFaceModel

        source = self._source
        self._loaded = self._loaded or HuggingFaceModel(*source, device="cpu")
        return self._loaded

    @cached_property
    def _converted(self) -> Decoder | None:
        if self._verdicts.get(self._key) == _UNFIT:
            return None
        if not (conversion := Conversion.load(self._key)):
            with self._verdicts.making(self._key):
                conversion = Conversion.load(self._key) or self._convert()
        if not conversion:
            return None
        self._loaded = None
        runtime = Runtime(conversion)
        codec = Codec(LightTokenizer(conversion.tokenizer, runtime.facts))
        focus = FocusAttention.load(self._source.weights)
        facts = runtime.facts
        return Decoder(OnnxEngine(runtime, focus), codec, facts.context, is_small=facts.is_small)

    def _convert(self) -> Conversion | None:
        from storyplan.models.onnx.convert import convert

        if self._loaded and self._loaded.is_packed:
            self._loaded = None
        if conversion := convert(self._exact()):
            conversion.save(self._key)
        self._verdicts.put(self._key, _CONVERTED if conversion else _UNFIT)
        return conversion
