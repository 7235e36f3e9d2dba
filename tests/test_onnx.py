import os

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from helpers import AWKWARD, tiny_model, toy_stories
from storyplan import Cache, Plugins, StoryplanError, Training, Words, Writer, compare, train
from storyplan.models.engines.onnx import OnnxEngine
from storyplan.models.focus import FocusAttention
from storyplan.models.focus.head import FocusHead
from storyplan.models.huggingface import HuggingFaceModel
from storyplan.models.onnx import convert as converting
from storyplan.models.onnx.runtime import Runtime
from storyplan.models.onnx.tokenizer import LightTokenizer
from storyplan.models.tokens import Codec

SIZES = {"hidden_size": 64, "initializer_range": 0.1}
SCALED = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "rope_theta": 1e4}
ARCHITECTURES = {
    "llama": {
        "rope_parameters": {"rope_type": "llama3", "original_max_position_embeddings": 16} | SCALED
    },
    "mistral": {"sliding_window": None, "head_dim": 32},
    "qwen2": {"tie_word_embeddings": True},
}


@pytest.fixture
def folder(tmp_path):
    return tiny_model(tmp_path / "model", **SIZES)


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_ragged_steps_match_the_float_model_and_ignore_their_neighbours(tmp_path, architecture):
    model = HuggingFaceModel(
        tiny_model(tmp_path, architecture, **SIZES, **ARCHITECTURES[architecture])
    )
    for name, weight in model.network.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(weight, std=0.5)
    model.focus = FocusHead(64)
    torch.nn.init.normal_(model.focus.out.weight, std=0.3)
    conversion = converting.convert(model)
    focus = FocusAttention({name: each.numpy() for name, each in model.focus.state_dict().items()})
    together, alone = (OnnxEngine(Runtime(conversion), focus) for _ in range(2))
    a, long = [0, model.codec.next, 3, 4, 5, 6], [5 + i % 90 for i in range(300)]
    for stories in [
        {"b": [7], "a": a},
        {"b": [7, 9, 10, 11], "a": [*a, 8]},  # a forced run, and one token
        {"c": a[:2], "a": [*a[:3], 9, 9], "b": [7, 9, 10, 11]},  # a newcomer, a rewind, a repeat
        {"c": [*a, *long], "a": [*a[:3], 9, 9, 4]},  # one leaves, and one outgrows the cache
        {"a": [*a[:3], 9, 9, 4, 5]},  # the cache shrinks
    ]:
        steps = {k: (x, [0, 0, *(t % 3 for t in x[2:])][: len(x)]) for k, x in stories.items()}
        found = dict(zip(steps, together.step(steps), strict=True))
        for name, step in steps.items():
            with torch.no_grad():
                states = model._loss.trunk(*(torch.tensor([each]) for each in step))
                assert error(found[name], model._loss.head(states)[0, -1].numpy()) < 0.08
        assert np.array_equal(found["a"], alone.step({"a": steps["a"]})[0])


def test_the_light_tokenizer_encodes_as_transformers_does(folder):
    model = HuggingFaceModel(folder)
    conversion = converting.convert(model)
    light = Codec(LightTokenizer(conversion.tokenizer, Runtime(conversion).facts))
    assert light.writable == model.codec.writable
    for record in AWKWARD.values():
        tokens = light.encode_text(record.story)
        assert tokens == model.codec.encode_text(record.story)
        assert light.decode(tokens) == model.codec.decode(tokens)


@pytest.fixture
def conversions(monkeypatch, cache):
    """The result of each conversion that is made."""
    made, convert = [], converting.convert
    monkeypatch.setattr(
        converting, "convert", lambda model: made.append(convert(model)) or made[-1]
    )
    return made


def story(**source):
    return Writer(words=Words(5, 12), **source).write("A door.", "direct", seed=0).story


def test_a_conversion_is_reused_until_it_or_the_model_changes(folder, cache, conversions):
    first = story(model=folder)
    assert story(model=folder) == first
    assert len(conversions) == 1
    largest = max(cache.rglob("*/*/*"), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:5000] + b"damage" + largest.read_bytes()[5006:])
    assert story(model=folder) == first
    assert len(conversions) == 2
    weights = load_file(file := f"{folder}/model.safetensors")
    save_file(weights | {"lm_head.weight": -weights["lm_head.weight"]}, file)
    assert story(model=folder) != first


def test_an_adapter_is_part_of_the_conversion(folder, tmp_path, conversions):
    training = Training(learning_rate=0.02, precision="float32")
    run = train(toy_stories(8), "direct", tmp_path / "run", model=folder, training=training)
    assert story(run=run.folder) != story(model=folder)
    assert len(conversions) == 2
    assert all(conversions)


def test_a_model_that_rounding_harms_stays_in_float(folder, conversions, monkeypatch):
    monkeypatch.setattr(converting, "MOST_DIVERGENCE", 1e-9)
    exact = story(model=folder, plugins=Plugins(settings={"hf.engine": "torch"}))
    assert not conversions
    assert story(model=folder) == story(model=folder) == exact
    assert conversions == [None]


def test_a_model_can_write_after_it_has_scored(folder, conversions):
    writer = Writer(model=folder, words=Words(5, 12))
    model = writer.pipelines.model(writer.pipelines.run)
    assert list(model.score([])) == []
    assert writer.write("A door.", "direct", seed=0).story == story(model=folder)
    assert all(conversions)


def test_the_oldest_conversions_leave_a_full_cache(cache):
    entries = Cache("large", compress=False)
    for age in range(3):
        entries.put([age], bytes(1000))
        os.utime(entries.path([age]), (0, 100 - age))
    entries.trim(2500)
    assert [entries.get([age]) for age in range(3)] == [bytes(1000), bytes(1000), None]


def test_models_in_the_current_folder_are_told_apart(tmp_path, monkeypatch, conversions):
    for name, scale in (("a", 0.1), ("b", 0.05)):
        monkeypatch.chdir(tiny_model(tmp_path / name, hidden_size=64, initializer_range=scale))
        story(model=".")
    assert len(conversions) == 2


@pytest.mark.parametrize(
    ("damage", "message"), [(None, "lack model.norm.weight"), (torch.nan, "not a number")]
)
def test_damaged_weights_are_refused(folder, damage, message):
    weights = load_file(file := f"{folder}/model.safetensors")
    norm = weights.pop("model.norm.weight")
    save_file(weights | ({"model.norm.weight": norm * damage} if damage else {}), file)
    with pytest.raises(StoryplanError, match=message):
        story(model=folder)
    with pytest.raises(StoryplanError, match=message):
        compare(toy_stories(1), "direct", model=folder)
