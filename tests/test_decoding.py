from collections import Counter
from functools import partial
from random import Random

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from helpers import tiny_model, tiny_tokenizer
from storyplan import End, Request, Sampling, Segment
from storyplan.models.decoding import Decoder
from storyplan.models.engines.pytorch import PACKABLE, PackedEngine, SerialEngine
from storyplan.models.huggingface import HuggingFaceModel
from storyplan.models.sampling import draw
from storyplan.models.tokens import Codec

close = partial(torch.testing.assert_close, atol=2e-4, rtol=1e-4)
SETTINGS = {
    "mistral": {"sliding_window": None},
    "gemma2": {"sliding_window": 4, "head_dim": 12},
    "mamba": {"state_size": 4},
}


@pytest.mark.parametrize("architecture", [*sorted(PACKABLE), "bloom", "gemma2", "mamba"])
def test_cached_ragged_steps_equal_a_full_pass(tmp_path, architecture):
    folder = tiny_model(
        tmp_path, architecture, initializer_range=0.2, **SETTINGS.get(architecture, {})
    )
    reference = AutoModelForCausalLM.from_pretrained(folder)
    engine = HuggingFaceModel(folder).new_engine()
    assert type(engine) is (PackedEngine if architecture in PACKABLE else SerialEngine)
    long = [5 + i % 90 for i in range(270)]
    for stories in [
        {"a": [1, 2, 3, 4, 5, 6], "b": [7]},
        {"a": [1, 2, 3, 4, 5, 6, 8], "b": [7, 9, 10, 11]},  # one token, and a forced run
        {"c": [3, 3], "a": [1, 2, 9, 9], "b": [7, 9, 10, 11]},  # a newcomer, a rewind, a repeat
        {"a": [1, 2, 9, 9, *long]},  # past the cache's capacity
        {"d": [4], "a": [1, 2, 9, 9, *long, 3]},  # a newcomer after others have left
    ]:
        with torch.no_grad():
            expected = [reference(torch.tensor([x])).logits[0, -1] for x in stories.values()]
        found = engine.step({name: (x, [0] * len(x)) for name, x in stories.items()})
        close(torch.tensor(found), torch.stack(expected))
    for text in ([3, 8, 5], [9, 4, 4, 7]):
        close(torch.tensor(engine.read(text, 2)), reference(torch.tensor([text])).logits[0, -2:])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [0.1, 0.5, 0.15, 0.25]),
        ({"top_k": 2}, [0, 2 / 3, 0, 1 / 3]),
        ({"top_p": 0.8}, [0, 0.5 / 0.9, 0.15 / 0.9, 0.25 / 0.9]),
        ({"temperature": 0.5}, [0.01 / 0.345, 0.25 / 0.345, 0.0225 / 0.345, 0.0625 / 0.345]),
        ({"temperature": 0}, [0, 1, 0, 0]),
    ],
)
def test_draws_follow_the_settings(settings, expected):
    sampling = Sampling(**{"temperature": 1, "top_k": 0, "top_p": 1} | settings)
    logits, random = torch.tensor([0.1, 0.5, 0.15, 0.25, 0]).log().numpy(), Random(0)
    counts = Counter(draw(logits, sampling, random) for _ in range(3000))
    assert [counts[token] / 3000 for token in range(4)] == pytest.approx(expected, abs=0.025)
    assert set(counts) == {token for token, share in enumerate(expected) if share}


class Scripted:
    """An engine that all but insists on the next token of a script."""

    def __init__(self, tokens):
        self.tokens, self.seen = iter(tokens), []

    def step(self, stories):
        self.seen.append(stories[0][0])
        return 20 * np.eye(420, dtype=np.float32)[[next(self.tokens)]]


def written(script, loop_penalty=0, **limits):
    codec, sampling = Codec(tiny_tokenizer()), Sampling(temperature=0, loop_penalty=loop_penalty)
    request = Request(0, [], Segment("story", prose=True), sampling, "", **limits)
    engine = Scripted([*codec.encode_text(script), codec.stop])
    return Decoder(engine, codec, 999).generate([request])[request].text


def test_a_redrawn_sentence_never_takes_back_what_was_shown():
    shown = []
    script = "Mira ran. Ada hid. Bram ran far a and on."
    text = written(script, max_words=7, min_words=6, on_text=shown.append)
    assert text == "Mira ran. Ada hid. and on."
    assert shown == sorted(shown)


def test_a_cut_closes_an_open_quotation():
    assert written('"Run. Run now. Go on," she said.', max_words=4) == '"Run. Run now."'


def test_a_plans_delimiter_stays_out_of_the_story():
    assert "|" not in written("Mira ran|Ada hid.", max_words=9)


def test_a_model_that_wants_to_loop_is_stopped():
    loop = " Mira opened the brass key." * 6
    assert written(loop, max_words=25).count(loop[:81].strip()) == 1
    assert loop[:81].strip() not in written(loop, loop_penalty=1, max_words=25)


def test_a_mannerism_wears_out():
    codec = Codec(tiny_tokenizer())
    (star,), (comma,) = codec.encode_text("*"), codec.encode_text(",")

    class Mannered:
        def step(self, stories):
            return 20 * np.eye(420, dtype=np.float32)[[star]] + 19.9 * np.eye(420)[[comma]]

    def text(penalty):
        sampling = Sampling(temperature=0, loop_penalty=penalty)
        request = Request(0, [], Segment("story", prose=True), sampling, "", 1)
        return Decoder(Mannered(), codec, 999).generate([request])[request].text

    assert text(0).startswith("**")
    assert text(1).startswith("*,")


@pytest.mark.parametrize(("is_small", "words"), [(True, 1), (True, 2000), (False, 2000)])
def test_a_small_model_goes_on_with_a_long_story_from_its_latest_words(is_small, words):
    codec = Codec(tiny_tokenizer())
    engine = Scripted([*codec.encode_text("Ada hid."), codec.stop])
    earlier = Segment("story", "Mira " * words + "ran.\n", End.NEXT, prose=True, paragraph=0)
    context = [Segment("prompt", "the brass key"), earlier]
    blank = Segment("story", prose=True, paragraph=1)
    request = Request(0, context, blank, Sampling(temperature=0), "", 9)
    Decoder(engine, codec, 99_999, is_small=is_small).generate([request])
    text = codec.decode(engine.seen[0])
    assert "the brass key" in text
    assert "ran." in text
    assert (text.count("Mira") < words) == (is_small and words > 1)


def test_a_small_model_keeps_the_event_of_a_long_paragraph_in_view():
    codec = Codec(tiny_tokenizer())
    engine = Scripted([*codec.encode_text("Ada hid. " * 200), codec.stop])
    earlier = Segment("story", "Mira " * 2000 + "ran.\n", End.NEXT, prose=True, paragraph=0)
    context = [earlier, Segment("fist", "brass key", paragraph=1)]
    blank = Segment("story", prose=True, paragraph=1)
    request = Request(0, context, blank, Sampling(temperature=0, loop_penalty=0), "", 999)
    Decoder(engine, codec, 99_999, is_small=True).generate([request])
    assert "brass key" in codec.decode(engine.seen[-1])
    assert "Mira" not in codec.decode(engine.seen[-1])


def test_plans_are_sampled_more_widely_unless_the_user_says_otherwise():
    assert Sampling().for_plans().top_k == 0
    assert Sampling(top_k=100).for_plans().top_k == 100
