from collections import Counter

import pytest

from storyplan import Request, Sampling, Segment
from storyplan.models.base import DEFAULT_MODEL, DEFAULT_REVISION
from storyplan.models.guards import guards_for
from storyplan.models.guards.loops import LoopGuard
from storyplan.models.tokens import Codec

STORY, PLAN = Segment("story", prose=True), Segment("srl")
WIDE, NARROW = Sampling().for_plans(), Sampling(top_k=10).for_plans()


def penalties(written, planned=(), earlier=(), words=(), is_list=False):
    guard = LoopGuard(earlier, planned, words, is_list)
    for token in written:
        guard.add(token)
    return guard.penalties()


def test_the_penalty_grows_with_the_repeat():
    assert penalties([1, 2, 3, 4, 5, 1]) == {}
    assert 0 < penalties([1, 2, 3, 4, 5, 1, 2, 3])[4] < penalties([1, 2, 3, 4, 5, 1, 2, 3, 4])[5]


def test_following_the_plan_is_free_but_looping_on_it_is_not():
    plan = [1, 2, 3, 4, 5]
    assert penalties([1, 2, 3, 4], plan, words=plan) == {}
    assert penalties([1, 2, 3, 4, 5, 9, 8, 1, 2, 3, 4], plan) == {}
    assert penalties(plan * 3 + [1, 2], plan)[3] > 20
    sentence = list(range(12))
    assert penalties(sentence[:-1], sentence) == {}
    assert penalties([*sentence, 99, *sentence[:9]], sentence)[9] > 5


def test_a_worn_word_is_penalised_unless_the_plan_asks_for_it():
    worn = {"earlier": [7, 1, 7, 2, 7], "words": {7}}
    assert list(penalties([], **worn)) == [7]
    assert penalties([], [7], **worn) == {}
    assert penalties([], [7], **worn, is_list=True)[7] > penalties([7, 3], [7], **worn)[7] > 0


@pytest.fixture(scope="module")
def cost():
    """What all guards charge for the token `word` after `text`, with the starter's tokenizer."""
    from transformers import AutoTokenizer

    codec = Codec(AutoTokenizer.from_pretrained(DEFAULT_MODEL, revision=DEFAULT_REVISION))

    def cost(text, word, blank=STORY, sampling=WIDE, **given):
        context = [Segment(level, each) for level, each in given.items()]
        request = Request(0, context, blank, sampling, "", 100)
        total = Counter()
        for guard in guards_for(request, context, codec.encode(context), codec):
            for token in codec.encode_text(text):
                guard.add(token)
            total.update(guard.penalties())
        (token,) = codec.encode_text(word)
        return total[token]

    return cost


@pytest.mark.parametrize("narrow", [NARROW, Sampling(temperature=0).for_plans()])
def test_a_plans_verbs_and_fields_wear_out_only_under_narrow_sampling(cost, narrow):
    plan = "ran | he; is | it; sat | we; is | she;"
    assert cost(plan, " is", PLAN, narrow) > cost(plan, " sat", PLAN, narrow) > 0
    assert cost(plan, " he", PLAN, narrow) == 0 < cost(plan + " be |", " he", PLAN, narrow)
    assert cost(plan, " is", PLAN) == cost(plan + " be |", " he", PLAN) == 0


def test_a_third_repeat_costs_whatever_its_capitals_and_marks(cost):
    assert cost("Oh, my, own. God! We ran. oh my Own", " god") == 0
    assert cost("Oh, my, own. God! Oh My Own God. We ran. oh my Own", " god") > 5


def test_the_prompt_is_no_excuse_for_a_third_repeat(cost):
    prompt, said = "He is on the way to it", "I am on the way to it. We are on the way"
    assert cost(said, " to", prompt=prompt) == 0
    assert cost(said + " to it. Go on the way", " to", prompt=prompt) > 5


def test_a_word_that_has_begun_may_end(cost):
    said = "1 on the Rainbow Saber. 2 ON the rainbow Saber. 3 On The Rainbow Sab"
    assert cost(said, "er") < 2


def test_a_pair_of_placeholders_is_no_passage(cost):
    said = "Then ent0 and ent1 ran. So ent0 and ent1 hid. But ent0 and"
    assert cost(said, " ent", srl="ran | ent0 and ent1") == 0


def test_each_new_placeholder_costs_more_unless_it_is_planned(cost):
    assert cost("I met ent", "0") == 0
    assert 0 < cost("ent0 met ent", "1") < cost("ent0 and ent1 met ent", "2")
    assert cost("ent0 and ent1 met ent", "0") == 0
    assert cost("ent0 met ent", "1", srl="met | ent0 | ent1") == 0
    assert cost("ent0 was ", "1") == 0
