"""Other engines, with the starter's weights. Each continues a batch of contexts."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from platformdirs import user_cache_path
from transformers import AutoModelForCausalLM, AutoTokenizer

from storyplan.models.devices import choose_device
from storyplan.models.huggingface import HuggingFaceModel
from storyplan.run import STARTER, Run

DEVICE = choose_device("auto").type
ON_CPU = DEVICE == "cpu"
SAMPLING: dict[str, Any] = {"do_sample": True, "top_k": 100, "top_p": 0.95, "temperature": 0.85}


class Call(NamedTuple):
    """One segment of one story."""

    context: list[int]
    new_tokens: int


Peer = Callable[[Sequence[Call]], object]


def starter(device: str = DEVICE) -> HuggingFaceModel:
    run = Run.open(STARTER)
    return HuggingFaceModel(run.manifest.model, run.manifest.revision, run.weights, device)


@cache
def merged_starter() -> Path:
    folder = user_cache_path("storyplan-benchmarks") / str(Run.open(STARTER).manifest.weights)
    if not (folder / "tokenizer.json").exists():
        model = starter()
        model.merged().save_pretrained(folder)
        model.tokenizer.save_pretrained(folder)
    return folder


def plain_starter() -> Any:
    model: Any = AutoModelForCausalLM.from_pretrained(merged_starter(), dtype=torch.float32)
    return model.to(DEVICE)


def transformers() -> Peer:
    model = plain_starter()

    def generate(calls: Sequence[Call]) -> object:
        tokens = torch.tensor(_padded(calls, -1), device=DEVICE)
        count = max(each.new_tokens for each in calls)
        return model.generate(
            tokens.clamp_min(0),
            attention_mask=tokens >= 0,
            pad_token_id=0,
            min_new_tokens=count,
            max_new_tokens=count,
            **SAMPLING,
        )

    return generate


def ctranslate2() -> Peer:
    import ctranslate2

    if not (folder := Path(f"{merged_starter()}-ct2")).exists():
        converter = ctranslate2.converters.TransformersConverter(str(merged_starter()))
        converter.convert(str(folder), quantization="int8")
    tokenizer: Any = AutoTokenizer.from_pretrained(merged_starter())
    model = ctranslate2.Generator(
        str(folder), compute_type="int8", intra_threads=torch.get_num_threads()
    )

    def generate(calls: Sequence[Call]) -> object:
        """A story leaves the batch at its own length. Its context's tail counts among the steps."""
        shortest = min(len(each.context) for each in calls)
        steps = [len(each.context) - shortest + each.new_tokens for each in calls]
        results = model.generate_batch(
            [tokenizer.convert_ids_to_tokens(each.context) for each in calls],
            max_length=max(each.new_tokens for each in calls),
            end_token=[],
            include_prompt_in_result=False,
            sampling_topk=SAMPLING["top_k"],
            sampling_topp=SAMPLING["top_p"],
            sampling_temperature=SAMPLING["temperature"],
            callback=lambda step: step.step + 1 >= steps[step.batch_id],
        )
        return [len(each.sequences_ids[0]) for each in results]

    return generate


def onnxruntime_genai() -> Peer:
    import onnxruntime_genai as genai

    if not (folder := Path(f"{merged_starter()}-genai")).exists():
        build = [
            sys.executable,
            "-m",
            "onnxruntime_genai.models.builder",
            "-e",
            "cpu",
            "-p",
            "int8",
        ]
        places = ["-i", str(merged_starter()), "-o", str(folder), "-c", f"{folder}-work"]
        subprocess.run([*build, *places], check=True, capture_output=True)
    # By default it takes half of the cores.
    config, threads = genai.Config(str(folder)), {"intra_op_num_threads": torch.get_num_threads()}
    config.overlay(json.dumps({"model": {"decoder": {"session_options": threads}}}))
    model = genai.Model(config)

    def generate(calls: Sequence[Call]) -> object:
        tokens = np.array(_padded(calls, 0), np.int32)
        length = tokens.shape[1] + max(each.new_tokens for each in calls)
        options = genai.GeneratorParams(model)
        options.set_search_options(
            batch_size=len(calls), min_length=length, max_length=length, **SAMPLING
        )
        generator = genai.Generator(model, options)
        generator.append_tokens(tokens)
        while not generator.is_done():
            generator.generate_next_token()
        return generator.get_sequence(0)

    return generate


PEERS = {"transformers generate": transformers}
if ON_CPU:
    PEERS |= {"CTranslate2 int8": ctranslate2, "ONNX Runtime GenAI 8-bit": onnxruntime_genai}


def _padded(calls: Sequence[Call], padding: int) -> list[list[int]]:
    longest = max(len(each.context) for each in calls)
    return [[padding] * (longest - len(each.context)) + each.context for each in calls]
