import numpy as np
import pytest
import torch

from helpers import tiny_model, toy_stories
from storyplan import (
    Decomposition,
    End,
    Plugins,
    Request,
    Run,
    Sampling,
    Segment,
    Training,
    Writer,
    compare,
    train,
)
from storyplan.models.focus import FOCUS_FILE
from storyplan.models.focus.head import FocusHead
from storyplan.models.huggingface import HuggingFaceModel
from storyplan.models.tokens import Focus

SRL = Plugins().get(Decomposition, "srl")
PLAN = "-\nopened up | Mira | brass key; followed | Ada\nburied not | well-known bell"
LAYOUT = [
    Segment("prompt", "A door; a key.", given=True),
    Segment("srl", PLAN, focus=SRL.focus),
    Segment("story", "Mira opened it; Ada followed.", End.STOP, prose=True),
]
ARCHITECTURES = {"llama": {}, "gpt2": {}, "opt": {"ffn_dim": 96}, "gemma2": {"head_dim": 12}}


@pytest.fixture(params=ARCHITECTURES)
def model(tmp_path, request):
    """With a head that has a strong effect."""
    settings = ARCHITECTURES[request.param] | {"initializer_range": 0.2}
    model = HuggingFaceModel(tiny_model(tmp_path, request.param, **settings))
    model.focus = FocusHead(48)
    torch.nn.init.normal_(model.focus.out.weight)
    return model


@torch.no_grad()
def logits(model, tokens, roles):
    return model._loss.head(model._loss.trunk(torch.tensor([tokens]), torch.tensor([roles])))[0]


def test_the_head_sees_the_verbs_of_the_plan_and_nothing_else(base):
    codec = HuggingFaceModel(base).codec
    encoded = codec.encode(LAYOUT)
    pairs = list(zip(encoded.tokens, encoded.roles, strict=True))
    seen = codec.decode([token for token, role in pairs if role == Focus.READ_AND_SEEN])
    assert seen.replace(" ", "") == "openedfollowedburied"
    assert codec.decode([token for token, role in pairs if role]).strip() == PLAN


def test_all_weight_is_on_earlier_verbs_and_none_before_the_first():
    head, states = FocusHead(8).attention, torch.randn(6, 8)
    _, memory = head(states, torch.tensor([0, 1, 2, 1, 2, 1]))
    weights = head.shares(states, torch.arange(6), memory)
    assert memory.places.tolist() == [2, 4]
    assert (weights > 0).int().tolist() == [[0, 0], [0, 0], [1, 0], [1, 0], [1, 1], [1, 1]]
    assert weights.sum(1).tolist() == pytest.approx([0, 0, 1, 1, 1, 1])


def test_a_new_head_changes_nothing():
    states = torch.randn(3, 8)
    assert torch.equal(FocusHead(8).attention(states, torch.tensor([2, 1, 2]))[0], states)


def test_the_head_acts_from_the_first_verb_to_the_end_of_the_plan(model):
    encoded = model.codec.encode(LAYOUT)
    tokens, roles = encoded.tokens, encoded.roles
    changed = (logits(model, tokens, roles) != logits(model, tokens, [0] * len(roles))).any(1)
    first = roles.index(Focus.READ_AND_SEEN)
    assert changed.tolist() == [at >= first and role > 0 for at, role in enumerate(roles)]


def test_later_tokens_never_change_earlier_logits(model):
    encoded = model.codec.encode(LAYOUT)
    whole = logits(model, encoded.tokens, encoded.roles)
    for count in range(1, len(whole), 3):
        part = logits(model, encoded.tokens[:count], encoded.roles[:count])
        torch.testing.assert_close(part, whole[:count], atol=2e-4, rtol=1e-4)


def test_cached_decoding_equals_the_full_pass(model):
    encoded = model.codec.encode(LAYOUT)
    whole, engine = logits(model, encoded.tokens, encoded.roles), model.decoder._engine
    # One story goes token by token; the other jumps ahead and goes back.
    for count in range(1, len(whole)):
        counts = {"a": count, "b": 1 + count * 7 % len(whole)}
        found = engine.step({k: (encoded.tokens[:n], encoded.roles[:n]) for k, n in counts.items()})
        expected = whole[[n - 1 for n in counts.values()]]
        torch.testing.assert_close(torch.tensor(found), expected, atol=2e-4, rtol=1e-4)


def test_the_decoder_gives_tokens_the_roles_that_training_does(base):
    model = HuggingFaceModel(base)
    encoded = model.codec.encode(LAYOUT[:2])
    script = [t for t, owner in zip(encoded.tokens, encoded.owners, strict=True) if owner == 1]
    seen = []

    def step(stories):
        seen.append(stories["story"])
        return 20 * np.eye(420, dtype=np.float32)[[script[len(seen) - 1]]]

    model.decoder._engine.step = step
    blank, sampling = Segment("srl", focus=SRL.focus), Sampling(temperature=0, loop_penalty=0)
    model.generate([Request("story", LAYOUT[:1], blank, sampling, "", 100)])
    assert seen[-1] == (encoded.tokens[:-1], encoded.roles[:-1])


@pytest.mark.parametrize("method", ["lora", "full"])
def test_the_head_is_trained_saved_and_used(base, tmp_path, method):
    stories, training = toy_stories(8), Training(method=method, learning_rate=0.01)
    run = train(stories, "srl", tmp_path / "run", model=base, training=training)
    assert FocusHead.load(run.weights).out.weight.any()

    def costs(**settings):
        (row, _) = compare(stories[:2], run=run.folder, plugins=Plugins(settings=settings)).rows
        return [row.metrics[f"{part}_bits_per_byte"].value for part in ("plan", "story")]

    with_head, without = costs(), costs(**{"srl.verb_attention": False})
    assert with_head[0] < without[0]
    assert with_head[1] == pytest.approx(without[1])
    plan = Writer(run=run.folder).write("A door.", "srl", stop_after="srl", seed=0).levels["srl"]
    assert SRL.parse(plan) == plan


def test_the_ablation_has_no_head(base, tmp_path):
    plugins = Plugins(settings={"srl.verb_attention": "false"})
    train(toy_stories(2), "srl", tmp_path / "run", model=base, plugins=plugins)
    assert not (Run.open(tmp_path / "run").weights / FOCUS_FILE).exists()
