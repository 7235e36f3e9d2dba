from math import log

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from helpers import AWKWARD, tiny_model, toy_stories
from storyplan import Chain, End, Plugins, Segment, StoryplanError, abstract, lay_out
from storyplan.models.base import DEFAULT_MODEL, DEFAULT_REVISION
from storyplan.models.huggingface import HuggingFaceModel
from storyplan.models.tokens import FREE, Codec, Encoded
from storyplan.models.window import examples, visible


def layouts(records, stages="keyword,fist"):
    chain = Chain.parse(stages, Plugins())
    return [lay_out(chain, record) for record in abstract(records, stages)]


def nats(model, batch):
    return [sum(cost.nats for cost in costs) for costs in model.score(batch)]


def transformers_nats(model, layout):
    encoded = model.codec.encode(layout)
    tokens, paid = torch.tensor([encoded.tokens]), torch.tensor([encoded.owners]) != FREE
    with torch.no_grad():
        return (
            model.network(tokens, labels=tokens.where(paid, -100)).loss.item() * paid.sum().item()
        )


@pytest.fixture(scope="module")
def model(base):
    return HuggingFaceModel(base)


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [("llama", {}), ("gpt2", {}), ("granite", {"logits_scaling": 4.0})],
)
def test_nll_equals_transformers_own_loss(tmp_path, architecture, settings):
    model = HuggingFaceModel(tiny_model(tmp_path, architecture, initializer_range=0.3, **settings))
    batch = layouts(toy_stories(3))
    expected = [transformers_nats(model, layout) for layout in batch]  # Before layers are packed.
    assert nats(model, batch) == pytest.approx(expected, rel=1e-5)


def test_the_default_model_scores_exactly_or_not_at_all():
    model = HuggingFaceModel(DEFAULT_MODEL, DEFAULT_REVISION)
    (layout,) = layouts([AWKWARD["looks-like-markup"]])
    expected = transformers_nats(model, layout)
    assert nats(model, [layout]) == pytest.approx([expected], rel=1e-5)
    # The trunk gives states, so logits are only ever held for a chunk.
    assert model._loss.trunk(torch.tensor([[1, 2]]), torch.zeros(1, 2)).shape == (1, 2, 576)
    with pytest.raises(StoryplanError, match=r"changes the text at '\\x04"):
        nats(model, [[Segment("story", "It drops \x04 silently.", End.STOP, prose=True)]])


def test_an_encoder_is_refused(tmp_path):
    with pytest.raises(StoryplanError, match="no causal language model"):
        HuggingFaceModel(tiny_model(tmp_path, "bert"))


def test_nll_does_not_depend_on_batch_or_padding(run):
    (weights,) = run.glob("weights-*")
    batch = layouts([*toy_stories(4), AWKWARD["one-word"], AWKWARD["offsets"]])
    alone = HuggingFaceModel("", weights=weights, tokens_per_pass=1)
    together = HuggingFaceModel("", weights=weights, tokens_per_pass=10**6)
    expected = [nats(alone, [layout])[0] for layout in batch]
    assert nats(together, batch) == pytest.approx(expected, rel=1e-5)
    assert nats(together, batch[::-1]) == pytest.approx(expected[::-1], rel=1e-5)


def test_every_end_is_charged_but_no_header_and_no_cut(base):
    model = HuggingFaceModel(base)
    torch.nn.init.zeros_(model.network.lm_head.weight)
    layout = [
        Segment("prompt", "Free.", given=True),
        Segment("fist", ""),
        Segment("story", "~~", End.NEXT, prose=True),
        Segment("story", "~~", End.STOP, prose=True),
        Segment("story", "~~", End.CUT, prose=True),
    ]
    (costs,) = model.score([layout])
    assert [cost.tokens for cost in costs] == [0, 2, 3, 3, 2]
    uniform = log(model.network.config.vocab_size)
    assert [cost.nats for cost in costs] == pytest.approx([cost.tokens * uniform for cost in costs])


@given(
    st.lists(st.text(max_size=4) | st.sampled_from(["###", "#", "\n", "<|endoftext|>", " story"]))
)
def test_text_never_becomes_a_mark(model, pieces):
    codec, text = model.codec, "".join(pieces)
    encoded = codec.encode([Segment("story", text, End.NEXT, prose=True)], exact=True)
    *body, end = (t for t, owner in zip(encoded.tokens, encoded.owners, strict=True) if owner == 0)
    assert end == codec.next
    assert not {codec.next, codec.stop} & set(body)
    assert codec.decode(body) == text


def test_a_vocabulary_with_no_heading_mark_lends_another_token():
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    bpe = Tokenizer(models.BPE({"<e>": 0, "a": 1, "b": 2, "ab": 3}, [("a", "b")]))
    codec = Codec(PreTrainedTokenizerFast(tokenizer_object=bpe, eos_token="<e>"))
    assert (codec.next, codec.encode_text("ab")) == (3, [1, 2])


@given(st.integers(2, 200), st.integers(1, 20), st.integers(30, 60))
def test_scoring_sees_each_token_once_and_as_generation_does(length, head, context):
    tokens = list(range(length))
    predicted = []
    for example in examples(
        Encoded(tokens, [0] * length, min(head, length), [0] * length), context
    ):
        for at, owner in enumerate(example.owners, 1):
            if owner != FREE:
                target = example.tokens[at]
                assert list(example.tokens[:at]) == visible(tokens[:target], head, context)
                assert at <= context
                predicted.append(target)
    assert predicted == tokens[1:]


def test_a_story_longer_than_the_context_is_scored_whole(tmp_path, model):
    short = HuggingFaceModel(tiny_model(tmp_path, "gpt2", context=96))
    batch = layouts(toy_stories(2), "fist")
    assert all(len(short.codec.encode(layout).tokens) > 96 for layout in batch)
    counts = [[[cost.tokens for cost in x] for x in each.score(batch)] for each in (short, model)]
    assert counts[0] == counts[1]
