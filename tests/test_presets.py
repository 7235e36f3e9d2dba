"""The presets, and the back end that has FIST's delimiters."""

import json

import pytest
import torch

from storyplan import (
    Chain,
    Plugins,
    Record,
    Sampling,
    Training,
    Words,
    Writer,
    compare,
    lay_out,
    train,
)
from storyplan.cli import chain as chain_module
from storyplan.cli import compare as compare_module
from storyplan.cli import train as train_module
from storyplan.presets import PRESETS
from storyplan.toolkit import FREE
from storyplan_plugins.delimited.model import DelimitedModel

FAN = {"temperature": 0.8, "top_k": 10, "top_p": 1, "loop_penalty": 0, "guidance": 0}
STORY = Record(
    prompt="A tale.",
    story=(
        "Mira opened the old ledger in the harbour. " * 3
        + "\n\n"
        + "Bram buried the torn map in the chapel. " * 3
    ).replace(" \n", "\n")[:-1],
)


@pytest.fixture
def asked(cli, monkeypatch):
    """The arguments with which a command calls the Python API."""

    def invoke(*arguments):
        def stop(*given, **named):
            found.update(named, given=given)
            raise KeyboardInterrupt

        found = {}
        monkeypatch.setattr(chain_module, "Writer", stop)
        monkeypatch.setattr(compare_module, "compare", stop)
        monkeypatch.setattr(train_module, "train", stop)
        found["stderr"] = cli(*arguments, code=1).stderr
        return found

    return invoke


def test_a_preset_samples_plans_and_story_alike_and_the_users_option_wins(asked):
    plain = asked("chain", "A.", "--preset", "fan2019")
    assert plain["sampling"].for_plans().model_dump().items() >= FAN.items()
    assert (plain["words"], plain["model"]) == (Words(150, 250), None)
    assert "starter is not the model of fan2019" in plain["stderr"]
    own = asked("chain", "A.", "--top-k", "100", "--preset", "fist2021", "--words", "1:9")
    wanted = FAN | {"temperature": 0.9, "top_k": 100, "top_p": 0.9}
    assert own["sampling"].model_dump(exclude_unset=True) == wanted
    assert own["words"] == Words(1, 9)
    assert asked("chain", "A.")["sampling"].model_dump(exclude_unset=True) == {}


def test_a_preset_trains_its_model_unless_a_run_brings_one(asked, corpus):
    command = ["train", corpus, "-o", "run", "--preset"]
    fan = asked(*command, "fan2019", "--set", "srl.negation=true")
    assert (fan["given"][1], fan["model"]) == (("srl,coref",), "conv")
    srl, coref = Chain.parse("srl,coref", fan["plugins"]).decompositions
    assert (srl.negation, srl.argument_words, coref.keep_pronouns) == (True, 0, "none")
    other = asked(*command, "fan2019", "--run", "first", "--stages", "direct")
    assert (other["model"], other["plugins"].configured) == (None, [])
    fist = asked(*command, "fist2021", "--epochs", "1")["training"]
    assert fist == PRESETS["fist2021"].training.model_copy(update={"epochs": 1})


def test_compare_takes_a_presets_training_only_when_it_trains(asked):
    trained = asked("compare", "--preset", "fist2021", "--train-stories", "5")
    assert (trained["model"], trained["training"].epochs) == (PRESETS["fist2021"].model, 3)
    given = asked("compare", "--preset", "fan2019", "--run", "mine")
    assert (given["model"], given["chains"]) == (None, ())
    assert given["training"].model_fields_set == set()
    assert given["sampling"].model_dump(exclude_unset=True) == FAN


def test_compare_trains_scores_and_writes_under_a_preset(cli, corpus):
    sizes = ["embedding=8", "encoder=8", "decoder=8", "min_count=1"]
    command = (
        "--preset fan2019 --stages direct --train-stories 4 --limit 2 --words 1:9 --format json"
    )
    settings = [f"--set=conv.{each}" for each in sizes]
    printed = cli("compare", corpus, *command.split(), *settings, "--metrics", "nll,copying").stdout
    assert 0 < json.loads(printed)["rows"][0]["metrics"]["bits_per_byte"]["value"] < 8


def test_the_delimiters_are_single_tokens_that_no_text_can_pass_for(gpt2):
    model = DelimitedModel(gpt2, None, None, "cpu")
    record = Record(
        prompt="A.", story="B.\n\n<|endofcond|>", levels={"fist": "old key; map\nbell"}, breaks=[4]
    )
    encoded = model.codec.encode(lay_out(Chain.parse("fist", Plugins()), record), exact=True)
    assert model.tokenizer.decode(encoded.tokens) == (
        "<|startoftext|>A.<|startofcond|>old key<|sepofcond|>map<|endofcond|><|endoftext|>B.\n\n"
        "<|startofcond|>bell<|endofcond|><|endofcond|><|endoftext|>"
    )
    assert encoded.tokens.count(model.codec.event_end) == 2
    free = [
        token for token, owner in zip(encoded.tokens, encoded.owners, strict=True) if owner == FREE
    ]
    assert model.tokenizer.decode(free) == "<|startoftext|>A.<|startofcond|><|endoftext|>"


def test_guidance_can_ask_the_delimited_model_whether_a_phrase_fits(gpt2):
    model = DelimitedModel(gpt2, None, None, "cpu")
    expected = model.network(torch.tensor([[5, 9, 7]])).logits[0, 1:].detach().numpy()
    assert model.new_engine().read([5, 9, 7], 2) == pytest.approx(expected, abs=1e-4)


def test_the_delimited_model_learns_a_story_with_its_events(gpt2, tmp_path):
    training = Training(epochs=70, learning_rate=0.01, precision="float32")
    run = train(
        [STORY], "fist", tmp_path, model=f"delimited:{gpt2}", training=training, valid=[STORY]
    )
    assert run.manifest.training["method"] == "full"
    *_, last = run.manifest.results["validation_nats_per_token"].values()
    writer = Writer(tmp_path, sampling=Sampling(temperature=0, loop_penalty=0, guidance=0))
    written = writer.write(STORY.prompt)
    assert written.story == STORY.story
    assert [line.count("; ") for line in written.levels["fist"].split("\n")] == [1, 1]
    assert compare([STORY], run=tmp_path).rows[0].metrics["story_nats_per_token"].value < 2 * last
