"""Any causal language model that transformers loads."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from pydantic import JsonValue
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

from storyplan.errors import StoryplanError
from storyplan.models.base import Cost, LanguageModel, Request
from storyplan.models.decoding import Decoder
from storyplan.models.devices import choose_device
from storyplan.models.engines import Engine
from storyplan.models.engines.pytorch import PACKABLE, engine_for
from storyplan.models.focus.head import FocusHead, changing_states
from storyplan.models.hub import loading, no_progress_bars
from storyplan.models.lora import accumulate_in_place, add_adapter
from storyplan.models.loss import Loss, score
from storyplan.models.onednn import pack_linear_layers
from storyplan.models.source import Source
from storyplan.models.tokens import Codec
from storyplan.models.window import SMALL_MODEL, Example, examples
from storyplan.progress import Progress
from storyplan.segment import Layout, Segment
from storyplan.training.loop import fit
from storyplan.training.options import Training

#: For architectures, such as recurrent ones, that state no limit.
_DEFAULT_CONTEXT = 4096


class HuggingFaceModel(LanguageModel):
    """The model `name`, with a run's `weights` if given: an adapter, or a whole model."""

    def __init__(
        self,
        name: str,
        revision: str | None = None,
        weights: Path | None = None,
        device: str = "auto",
        tokens_per_pass: int | None = None,
    ) -> None:
        self._device = choose_device(device)
        # On a CPU one story fills the processor, and padding would only cost.
        self.tokens_per_pass = tokens_per_pass or (512 if self._device.type == "cpu" else 8192)
        source = Source.pinned(name, revision, weights)
        self.revision, self._whole = source.revision, source.is_whole
        with loading(source.location):
            options: dict[str, Any] = {"revision": self.revision, "trust_remote_code": False}
            self.tokenizer: Any = AutoTokenizer.from_pretrained(source.location, **options)
            loaded: Any = AutoModelForCausalLM.from_pretrained(
                source.location, dtype=torch.float32, output_loading_info=True, **options
            )
            network, report = loaded
            if report["missing_keys"]:  # transformers would draw them at random.
                raise ValueError(f"its weights lack {min(report['missing_keys'])}")
        self._adapted: Any = None
        if weights and not self._whole:
            with loading(weights):
                # Absent, peft would look for the file on the hub.
                (weights / "adapter_model.safetensors").stat()
                self._adapted = PeftModel.from_pretrained(network, weights, is_trainable=True)
        self.focus = (head := FocusHead.load(weights)) and head.to(self._device)
        self.is_packed, self.is_small = False, network.num_parameters() < SMALL_MODEL
        self.network = network.to(self._device).eval()
        self.codec = Codec(self.tokenizer)
        config = network.config.get_text_config()
        self.context: int = getattr(config, "max_position_embeddings", None) or _DEFAULT_CONTEXT
        if not self._is_causal():
            raise StoryplanError(f"{name} sees later tokens, so it is no causal language model.")

    def generate(self, requests: Sequence[Request]) -> Mapping[Request, Segment]:
        return self.decoder.generate(requests)

    def score(self, layouts: Iterable[Layout]) -> Iterator[list[Cost]]:
        self._pack()
        return score(layouts, self.codec, self.context, self._loss)

    def fit(
        self,
        train: Iterable[Layout],
        valid: Iterable[Layout],
        training: Training,
        folder: Path,
        progress: Progress,
    ) -> dict[str, JsonValue]:
        torch.manual_seed(training.seed)
        if training.method == "lora":
            self._adapted = self._adapted or add_adapter(self.network, training.rank, self.revision)
            accumulate_in_place(self._adapted)
        else:
            self.merged().requires_grad_()
        data = self._examples(train), self._examples(valid)
        trained = torch.nn.ModuleList([self.network])
        if self.focus or any(example.roles.any() for example in data[0]):
            width = self.network.get_output_embeddings().in_features
            self.focus = self.focus or FocusHead(width).to(self._device)
            trained.append(self.focus)
        return fit(trained, self._loss, *data, training, folder, progress)

    def save(self, folder: Path) -> None:
        if self.focus:
            self.focus.save(folder)
        if self._whole:  # An adapter would be loaded onto the base model, not onto these weights.
            self.merged()
        with no_progress_bars():
            if self._adapted:
                self._adapted.save_pretrained(folder, save_embedding_layers=False)
                (folder / "README.md").unlink(missing_ok=True)  # peft's blank model card
            else:
                self.network.save_pretrained(folder)
                self.tokenizer.save_pretrained(folder)

    def merged(self) -> Any:
        """The network, with any adapter added into its weights."""
        if self._adapted:
            self.network, self._adapted = self._adapted.merge_and_unload(), None
        return self.network

    def new_engine(self) -> Engine:
        return engine_for(self.network, self.focus)

    @torch.no_grad()
    def _is_causal(self) -> bool:
        """transformers also loads encoders as language models, whose loss would be false."""
        probe = torch.tensor([[5, 6], [5, 7]], device=self._device)
        one, other = self.network(input_ids=probe, use_cache=False).logits[:, 0]
        return not (one - other).abs().max() > 1e-4 * one.abs().max()

    def _pack(self) -> None:
        self.merged()
        # Other architectures may read their layers' weights directly.
        if self.network.config.model_type in PACKABLE:
            pack_linear_layers(self.network)
            self.is_packed = True

    def _examples(self, layouts: Iterable[Layout]) -> list[Example]:
        encoded = map(self.codec.encode, layouts)
        return [example for each in encoded for example in examples(each, self.context)]

    @cached_property
    def decoder(self) -> Decoder:
        self._pack()
        return Decoder(self.new_engine(), self.codec, self.context, is_small=self.is_small)

    @cached_property
    def _loss(self) -> Loss:
        def states(tokens: Tensor) -> Any:
            return self.network.base_model(input_ids=tokens, use_cache=False)[0]

        def logits(tokens: Tensor) -> Any:
            return self.network(input_ids=tokens, use_cache=False).logits

        # Some models project, scale or cap their output, and so can't be split before the head.
        probe = torch.arange(4, device=self._device)[None]
        head, splits = self.network.get_output_embeddings(), False
        with torch.no_grad(), suppress(RuntimeError):
            splits = torch.allclose(head(states(probe)), logits(probe), rtol=1e-5, atol=1e-7)
        trunk, top = (states, head) if splits else (logits, torch.nn.Identity())
        return Loss(partial(self._focused, trunk), top, self._device, self.tokens_per_pass)

    def _focused(self, trunk: Callable[[Tensor], Tensor], tokens: Tensor, roles: Tensor) -> Tensor:
        if (head := self.focus) is None:
            return trunk(tokens)

        def change(states: Tensor) -> Tensor:
            return torch.stack([head.attention(*row)[0] for row in zip(states, roles, strict=True)])

        with changing_states(self.network, change):
            return trunk(tokens)
