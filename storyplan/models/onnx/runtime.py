"""Running a conversion's graphs over a cache with a slot for each story."""

import os
from collections.abc import Sequence
from copy import copy
from math import prod
from mmap import ACCESS_COPY, mmap
from typing import Any, Self

import numpy as np
import onnxruntime
import psutil

from storyplan.models.engines import Floats
from storyplan.models.onnx.conversion import Conversion, Facts, cache_names

_GROWTH = 128
#: A long text is read in parts, because attention takes memory for each pair of tokens.
_AT_ONCE = 256


class Runtime:
    def __init__(self, conversion: Conversion) -> None:
        self.facts = Facts.model_validate_json(conversion.facts)
        self._trunk, self._head = _session(conversion.trunk), _session(conversion.head)
        self._opening = np.frombuffer(conversion.opening, np.float32).reshape(
            self.facts.cache_shape
        )
        self._clear()

    def twin(self) -> Self:
        """The same graphs over a cache of its own."""
        twin = copy(self)
        twin._clear()
        return twin

    def _clear(self) -> None:
        #: Keys and values, each (slots, heads, tokens, size).
        self._caches = [each[None].copy() for each in self._opening]
        self._bindings: dict[range, Any] = {}

    def reserve(self, kept: Sequence[int], longest: int) -> None:
        """Make room for `longest` tokens in a slot for each of `kept`, the tokens that it keeps."""
        held, heads, room, size = self._caches[0].shape
        if len(kept) <= held and longest <= room <= longest + 2 * _GROWTH:
            return
        self._bindings.clear()
        shape = len(kept), heads, longest + _GROWTH, size
        for number, old in enumerate(self._caches):
            # A short story in a wide slot takes only the pages that it touches.
            new = np.ndarray(
                shape, np.float32, mmap(-1, prod(shape) * old.itemsize, access=ACCESS_COPY)
            )
            for slot, count in enumerate(kept[:held]):
                new[slot, :, :count] = old[slot, :, :count]
            self._caches[number] = new

    def open(self, slot: int, tokens: Sequence[int]) -> int:
        """Start a story, and return how many of its tokens are then cached."""
        opening = self.facts.opening
        if tokens[: len(opening)] != opening or len(tokens) == len(opening):
            return 0
        for cache, part in zip(self._caches, self._opening, strict=True):
            cache[slot, :, : len(opening)] = part
        return len(opening)

    def move(self, source: int, target: int, tokens: int) -> None:
        for cache in self._caches:
            cache[target, :, :tokens] = cache[source, :, :tokens]

    def extend(self, slot: int, tokens: Sequence[int], start: int) -> list[Floats]:
        """The states (tokens, width) of one story from `start` on, in parts."""
        parts = ((at, tokens[at : at + _AT_ONCE]) for at in range(start, len(tokens), _AT_ONCE))
        return [self.run(slot, [part], [at + len(part)])[0] for at, part in parts]

    def run(self, first: int, tokens: Sequence[Sequence[int]], lengths: Sequence[int]) -> Floats:
        """States (stories, new, width) for the slots from `first` on, which grow to `lengths`."""
        binding = self._binding(range(first, first + len(tokens)))
        inputs = {
            "tokens": np.array(tokens, np.int32),
            "last_places": np.array(lengths, np.int32) - 1,
            "longest": np.array([max(lengths)], np.int32),
        }
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value)
        binding.bind_output("states")
        self._trunk.run_with_iobinding(binding)
        return np.array(binding.get_outputs()[0].numpy())

    def logits(self, states: Floats) -> Floats:
        return np.asarray(self._head.run(None, {"states": states})[0])

    def read(self, tokens: Sequence[int], count: int = 0) -> Floats:
        """The logits after one text's last `count` tokens, or after all from the opening on."""
        self.reserve([0], len(tokens))
        return self.logits(np.concatenate(self.extend(0, tokens, self.open(0, tokens)))[-count:])

    def _binding(self, slots: range) -> Any:
        if slots not in self._bindings:
            binding = self._bindings[slots] = self._trunk.io_binding()
            binding.bind_output("states")
            for name, cache in zip(cache_names(len(self._caches) // 2), self._caches, strict=True):
                view = cache[slots.start : slots.stop]
                place = "cpu", 0, np.float32, view.shape, view.ctypes.data
                binding.bind_input(name, *place)
                binding.bind_output(f"new_{name}", *place)
        return self._bindings[slots]


def _session(graph: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = _threads()
    # The graph is already as it should be, and looking for more slows the start.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # One graph's idle threads would otherwise spin against the other's.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    # It would keep this second copy of the weights, to fall back on another provider with.
    session.disable_fallback()
    session._model_bytes = None
    return session


def _threads() -> int:
    """Left alone, ONNX Runtime takes every core of the machine, whatever a job was allotted."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(asked)
    cores: int = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores
