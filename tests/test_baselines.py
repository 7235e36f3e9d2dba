"""Pseudo self-attention and PlotMachines, on a tiny GPT-2."""

import re
from random import Random

import pytest
import torch
from transformers import AutoModel

from helpers import AWKWARD, tiny_model, tiny_tokenizer
from storyplan import (
    Backend,
    Chain,
    Plugins,
    Record,
    Run,
    Sampling,
    Segment,
    StoryplanError,
    Training,
    Words,
    Writer,
    abstract,
    lay_out,
    train,
)
from storyplan.toolkit import Codec, Row
from storyplan_plugins.baselines.plotmachines import PlotMachinesNetwork
from storyplan_plugins.baselines.psa import PsaNetwork

PLUGINS = Plugins()
PLACES = ["harbour", "chapel", "tower", "market"]
#: Long enough to count as a paragraph.
FILLER = (
    "Tomas followed the green lantern, carried the silver bell, painted the salt barrel, buried "
    "the old ledger, opened the torn map."
)
PLAIN = Sampling(top_p=0.8, loop_penalty=0, guidance=0)


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    dropout = dict.fromkeys(["resid_pdrop", "embd_pdrop", "attn_pdrop"], 0.0)
    return tiny_model(tmp_path_factory.mktemp("gpt2"), "gpt2", context=128, **dropout)


def learnt(folder, model, stages, stories, **settings):
    training = Training(batch_size=12, precision="float32", **settings)
    return train(stories, stages, folder, model=model, training=training, valid=stories[:2])


def costs(run, records):
    """The cost of each segment of each record, by the run as it is loaded anew."""
    spec, (stages,) = run.manifest.model, run.manifest.chains
    model = PLUGINS.get(Backend, spec.partition(":")[0]).load(spec, None, run.weights, "cpu")
    chain = Chain.parse(stages, PLUGINS)
    return list(model.score(lay_out(chain, each) for each in abstract(records, stages)))


def test_psa_learns_to_write_of_the_place_that_only_its_encoder_sees(tmp_path, gpt2):
    def story(asked, told):
        return Record(prompt=f"{asked} {asked} {asked}", story=f"Mira painted the {told}.")

    stories = [story(each, each) for each in PLACES]
    run = learnt(tmp_path, f"psa:{gpt2}", "direct", stories, epochs=250, learning_rate=3e-3)
    writer = Writer(tmp_path, sampling=PLAIN, words=Words(1, 10))
    written = writer.complete([writer.draft(each.prompt) for each in stories], seed=0)
    assert [each.story for each in written] == [each.story for each in stories]
    right, wrong = costs(run, [story("tower", "tower"), story("chapel", "tower")])
    assert right[-1].nats < 0.5 < 2 < wrong[-1].nats


def test_plotmachines_learns_to_recall_what_only_its_memory_holds(tmp_path, gpt2):
    """The last paragraph names the first one's place, and the one between them never varies."""

    def story(first, last):
        return Record(
            story=f"{first} {first} {first}.\n\n{FILLER}\n\n{last} {last} {last}. {FILLER}"
        )

    stories = [story(each, each) for each in PLACES[:2]]
    model = f"plotmachines:{gpt2}"
    run = learnt(tmp_path, model, "discourse", stories, epochs=100, learning_rate=1e-2)
    right, wrong = costs(run, [stories[0], story(PLACES[1], PLACES[0])])
    assert wrong[-1].nats > right[-1].nats + 2
    writer = Writer(tmp_path, sampling=PLAIN)
    written = list(writer.complete([writer.draft()] * 6, seed=0))
    assert {each.story for each in written} == {each.story for each in stories}
    assert {each.levels["discourse"] for each in written} == {"introduction\nbody\nconclusion"}


@pytest.mark.parametrize("name", ["psa", "plotmachines"])
def test_a_reloaded_run_charges_every_token_once_as_training_did(tmp_path, gpt2, name):
    """The second paragraph is longer than the model's context."""
    stories = [Record(story=f"{each}.\n\n{FILLER * 5}") for each in PLACES[:2]]
    run = learnt(tmp_path, f"{name}:{gpt2}", "discourse", stories, epochs=2, learning_rate=1e-2)
    assert run.manifest.training["method"] == "full"
    nats, tokens = map(sum, zip(*(c for each in costs(run, stories) for c in each), strict=True))
    *_, last = run.manifest.results["validation_nats_per_token"].values()
    assert nats / tokens == pytest.approx(last, rel=1e-4)
    codec, chain = Codec(tiny_tokenizer()), Chain.parse("discourse", PLUGINS)
    whole = [codec.encode(lay_out(chain, each)) for each in abstract(stories, "discourse")]
    assert tokens == sum(owner >= 0 for each in whole for owner in each.owners) > 2 * 128


@pytest.mark.parametrize("architecture", [PsaNetwork, PlotMachinesNetwork])
@torch.no_grad()
def test_cached_steps_in_any_batch_give_the_states_of_one_pass(gpt2, architecture):
    network = architecture(AutoModel.from_pretrained(gpt2), Codec(tiny_tokenizer())).eval()
    for weight in network.parameters():
        weight += 0.05 * torch.randn_like(weight)
    before = [[Segment("prompt", each), Segment("story", each, prose=True)] for each in PLACES]
    conditions = [network.divide(each, Segment("story", prose=True))[1] for each in before]
    rows, random = [Row(cache=network.start(each)) for each in conditions], Random(0)
    for _ in range(8):
        for row in rows:  # Some go back.
            kept = row.tokens[: len(row.tokens) - random.choice([0, 0, 1])]
            row.advance(kept + random.choices(range(400), k=random.randint(1, 3)))
        fresh = [
            Row(r.tokens, cache=network.start(c)) for r, c in zip(rows, conditions, strict=True)
        ]
        expected = [network([each])[row.cached :] for each, row in zip(fresh, rows, strict=True)]
        torch.testing.assert_close(network(rows), torch.cat(expected), atol=1e-4, rtol=0)


@torch.no_grad()
def test_a_new_plotmachines_reads_a_first_paragraph_as_gpt2_does(gpt2, caplog):
    original = AutoModel.from_pretrained(gpt2)
    network = PlotMachinesNetwork(original, Codec(tiny_tokenizer())).eval()
    _, condition = network.divide([Segment("prompt", "A key.")], Segment("story", prose=True))
    states = network([Row([5, 9, 7], cache=network.start(condition))])
    torch.testing.assert_close(states, original(torch.tensor([[5, 9, 7]]))[0][0])
    assert "never updates its memory" in caplog.text


def test_mistakes_are_explained(tmp_path, gpt2, base):
    with pytest.raises(StoryplanError, match="can't be used untrained"):
        Writer(model=f"psa:{gpt2}").write("A key.", "direct")
    with pytest.raises(StoryplanError, match="is no GPT-2 model"):
        learnt(tmp_path / "a", f"psa:{base}", "direct", [Record(story="Go.")])
    run = learnt(tmp_path / "b", f"psa:{gpt2}", "direct", [Record(story="Go.")])
    (run.weights / "added.safetensors").write_bytes(b"damaged")
    with pytest.raises(StoryplanError, match=re.escape(f"Can't load {run.weights}")):
        costs(Run.open(tmp_path / "b"), [])


def test_discourse_tags_follow_the_paragraphs():
    stories = [AWKWARD["one-word"], *(Record(story="\n".join([FILLER] * n)) for n in (2, 4))]
    assert [each.levels["discourse"].split() for each in abstract(stories, "discourse")] == [
        ["introduction"],
        ["introduction", "conclusion"],
        ["introduction", "body", "body", "conclusion"],
    ]
    with pytest.raises(StoryplanError, match="'middle' is no discourse tag"):
        Writer().write("A key.", "discourse", outline="Introduction.\nmiddle")
