from dataclasses import replace
from math import exp

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from helpers import AWKWARD, toy_stories
from storyplan import (
    Plugins,
    Record,
    Request,
    Sampling,
    Segment,
    StoryplanError,
    Training,
    Words,
    Writer,
    compare,
    train,
)
from storyplan.toolkit import Decoder, Engine
from storyplan.training import checkpoint
from storyplan_plugins.conv import Conv
from storyplan_plugins.conv.codec import PairCodec
from storyplan_plugins.conv.design import new_stage
from storyplan_plugins.conv.network.attention import sight
from storyplan_plugins.conv.network.shape import Heads
from storyplan_plugins.conv.network.strand import Strand
from storyplan_plugins.conv.stage import ConvEngine, Stage
from storyplan_plugins.conv.vocabulary import SPECIALS, Vocabulary
from storyplan_plugins.conv.words import join, split
from storyplan_plugins.srl.grammar import IN_VERB
from test_training import interrupt_at

TINY = {"embedding": 16, "encoder": "16", "decoder": "24", "heads": 2, "min_count": 1}
THINGS = ["key", "bell", "map", "lamp"]
ECHOES = [Record(prompt=f"A {each}.", story=f"Mira hid the {each}.") for each in THINGS]
GREEDY = Sampling(temperature=0, loop_penalty=0, guidance=0)


def tiny(**more):
    options = TINY | {"dropout": 0, "optimizer": "adamw"} | more
    return Plugins(settings={f"conv.{key}": value for key, value in options.items()})


def learn(folder, stories=ECHOES, chain="direct", plugins=None, epochs=1, run=None, **more):
    training = Training(epochs=epochs, batch_size=4, learning_rate=0.02, precision="float32")
    source = {"run": run} if run else {"model": "conv"}
    job = {"training": training, "plugins": plugins or tiny(), "valid": stories[:4]}
    return train(stories, chain, folder, **source | job | more)


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    return learn(tmp_path_factory.mktemp("echo"), chain=["keyword"], epochs=40)


@given(
    st.lists(st.sampled_from([*"ab1 \n\t.,'’\"`-—(<>\\", "n't", "'s", "<glue>", "Mr."])) | st.text()
)
def test_words_restore_their_text(pieces):
    words = split("".join(pieces))
    assert join(words) == "".join(pieces)
    assert " ".join(words).split() == words
    assert not set(words) & set(SPECIALS)


def test_words_are_those_of_writingprompts():
    text = "\"I won't go,\" Mr. Vane said (at 3.30)...\n\nent0's half-open door!"
    assert " ".join(split(text)) == (
        "`` I wo n't go , '' Mr. Vane said ( at 3.30 ) ... <newline> <newline> "
        "ent0 's half-open door !"
    )


def test_a_vocabulary_keeps_common_words_and_charges_for_spelling_the_others():
    texts = [split("a a a b b c d d d d")]
    assert Vocabulary.of(texts, min_count=2, size=99).words[4:] == ["d", "a", "b"]
    vocabulary = Vocabulary.of(texts, min_count=1, size=5)
    assert vocabulary.numbers(["d", "a"]) == [4, 3]
    assert vocabulary.spelling_nats(["d"]) == 0
    assert 0 < sum(exp(-vocabulary.spelling_nats([chr(code)])) for code in range(101, 999)) < 1


def test_a_source_leaves_out_spacing_that_its_vocabulary_has_no_word_for():
    """As in the dictionaries of WritingPrompts."""
    known = Vocabulary([*SPECIALS, "[", "WP", "]", "A", "."])
    pair = [Segment("prompt", "[ WP ] A door.", given=True), Segment("story", "A .", prose=True)]
    encoded = PairCodec(known, known).encode(pair)
    source = [known.words[~token] for token in encoded.tokens if token < 0]
    assert " ".join(source) == "[ WP ] A <unk> . </s>"
    assert known.words[encoded.tokens[encoded.head + 1]] == "<unk>"  # A target pays for it.


def test_each_stage_learns_a_toy_task(echo):
    assert list(echo.manifest.results["networks"]) == ["keyword/keyword", "keyword/story"]
    assert echo.manifest.training["method"] == "full"
    writer = Writer(echo.folder, sampling=GREEDY)
    written = writer.complete([writer.draft(each.prompt) for each in ECHOES])
    for record, thing, human in zip(written, THINGS, ECHOES, strict=True):
        assert (record.levels["keyword"], record.story) == (f"mira hid; {thing}", human.story)


def test_unknown_words_are_paid_for_and_never_written(tmp_path):
    stories = [Record(prompt="A.", story=f"So w{number} fell.") for number in range(8)]
    run = learn(tmp_path, stories, plugins=tiny(min_count=2), epochs=10)
    assert "<unk>" not in Writer(tmp_path, sampling=GREEDY, words=Words(1, 9)).write("A.").story
    *_, last = run.manifest.results["networks"]["direct/story"][
        "validation_nats_per_token"
    ].values()
    nats = compare(stories[:4], run=tmp_path).rows[0].metrics["story_nats_per_token"].value
    assert nats > last + 2


def test_a_redrawn_sentence_keeps_the_words_before_it():
    """`*on` is one word of this dictionary, and would be split into three that it lacks."""
    known = Vocabulary([*SPECIALS, "Go", "*on", "."])
    script = known.numbers(["Go", "*on", ".", *["Go"] * 9])

    class Scripted(Engine):
        def _logits(self, rows):
            return np.eye(len(known), dtype=np.float32)[[script[len(rows[0].tokens) - 2]]]

    request = Request("story", [], Segment("story", prose=True), GREEDY, "0", 4, 4)
    (written,) = Decoder(Scripted(), PairCodec(known, known), 99).generate([request]).values()
    assert written.text.startswith("Go *on.")


def test_fusion_learns_over_a_frozen_first_model(echo, tmp_path):
    stories = [each.replace(story=each.story.replace("hid the", "the hid")) for each in ECHOES]
    fused = learn(tmp_path, stories, "keyword", tiny(fusion=True), 20, run=echo.folder)
    before, after = (load_file(run.weights / "model.safetensors") for run in (echo, fused))
    frozen = {
        key.replace("fusion.first", "seq2seq"): v for key, v in after.items() if "first" in key
    }
    torch.testing.assert_close(
        frozen, {k: v for k, v in before.items() if "seq2seq" in k}, rtol=0, atol=0
    )
    assert Writer(tmp_path, sampling=GREEDY).write("A map.").story.startswith("Mira the hid ")


def test_heads_see_their_own_scale_and_the_last_sees_earlier_verbs_or_else_zeros():
    verbs = torch.tensor([0, 0, 1, 0, 1, 0]).bool()
    seen = sight(Strand(verbs, verbs, verbs), Heads(count=3, downsampled=True, verbs=True))[0]
    assert seen[:, 5].int().tolist() == [
        [1, 1, 1, 1, 1, 1, 0],
        [1, 1, 0, 1, 0, 1, 0],
        [0, 0, 0, 1, 0, 1, 0],
    ]
    assert seen[2, :3].int().tolist() == [[1, 0, 0, 0, 0, 0, 0]] * 3


@pytest.mark.parametrize("fusion", [False, True])
def test_writing_word_by_word_gives_the_chances_that_training_sees(fusion):
    plan = Segment("srl", "opened | Mira | door; ran | she\nhid | key", focus=IN_VERB)
    pairs = [
        [Segment("chain", "srl", given=True), Segment("prompt", prompt, given=True), plan]
        for prompt in ("A door.", "The sea and a key.")
    ]
    stage = new_stage(Conv(**TINY | {"decoder": "8,12"}), pairs)
    stage = Stage((stage.network.fused() if fusion else stage.network).eval(), stage.codec)
    rows = list(map(stage.codec.encode, pairs))
    verbs = [token for token, role in zip(rows[0].tokens, rows[0].roles, strict=True) if role == 2]
    assert stage.codec.decode(verbs) == " opened ran hid"
    assert stage.cost(pairs[0]) != stage.cost([*pairs[0][:2], replace(plan, focus=None)])
    expected = stage.loss(stage.examples(pairs)).detach().view(2, -1)
    engine = ConvEngine(stage.network)
    for step in [*range(expected.shape[1]), 3, 9, 0]:  # It may go back, or skip ahead.
        places = [row.head + step for row in rows]
        seen = {n: (rows[n].tokens[:at], rows[n].roles[:at]) for n, at in enumerate(places)}
        for n, logits in enumerate(engine.step(seen)):
            nats = np.logaddexp.reduce(logits) - logits[rows[n].tokens[places[n]]]
            assert nats == pytest.approx(expected[n, step].item(), abs=1e-4)


def test_it_serves_an_interleaved_chain_and_awkward_stories_past_its_positions(tmp_path):
    stories = [*toy_stories(2), *AWKWARD.values()]
    learn(tmp_path, stories, "fist", tiny(positions=200))
    assert 0 < compare(stories, run=tmp_path).rows[0].metrics["bits_per_byte"].value < 20
    record = Writer(tmp_path, words=Words(1, 12)).write("A tale.", outline="key\nbell", seed=0)
    assert len(record.breaks) == 1


def test_it_plans_for_another_back_end(tmp_path, run):
    training = Training(only="planner")
    train(ECHOES, "keyword", tmp_path, model="conv", training=training, plugins=tiny())
    plugins = Plugins(settings={"keyword.planner": str(tmp_path)})
    assert Writer(run, plugins=plugins, words=Words(1, 20)).write("A key.", seed=0).story
    metrics = compare(ECHOES, "keyword", run=run, plugins=plugins).rows[0].metrics
    assert 0 < metrics["plan_bits_per_byte"].value < metrics["bits_per_byte"].value < 20


def test_a_training_resumes_in_its_second_network_but_not_at_another_size(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoint, "WORK_PER_SAVE", 0)
    job = {"chain": "keyword", "epochs": 3, "plugins": tiny(dropout=0.2, optimizer="nesterov")}
    whole = learn(tmp_path / "whole", **job)
    with pytest.raises(KeyboardInterrupt):
        learn(tmp_path / "parts", **job, progress=interrupt_at(5))
    with pytest.raises(StoryplanError, match=r"differs in .*conv\.decoder"):
        learn(tmp_path / "parts", **job | {"plugins": tiny(decoder="8")})
    assert learn(tmp_path / "parts", **job).manifest.weights == whole.manifest.weights


def test_mistakes_are_explained(echo, tmp_path):
    for act, message in [
        (lambda: Writer(model="conv").write("A.", "direct"), "Train one"),
        (lambda: compare(ECHOES, "direct", run=echo.folder), "no network for the story of direct"),
        (lambda: learn(tmp_path, plugins=tiny(fusion=True)), "give it as --run"),
        (lambda: learn(tmp_path, plugins=tiny(min_count=9)), "lower conv.min_count"),
        (lambda: learn(tmp_path, training=Training(method="lora")), "--method full"),
        (lambda: tiny(heads=3), "multiple of heads"),
    ]:
        with pytest.raises(StoryplanError, match=message):
            act()
    (learn(tmp_path).weights / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(StoryplanError, match="Can't load"):
        Writer(tmp_path).write("A.")
