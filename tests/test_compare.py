from math import log

import pytest

from helpers import toy_stories
from storyplan import Chain, Plugins, StoryplanError, compare, lay_out
from storyplan.evaluation.bootstrap import Bootstrap
from storyplan.models.huggingface import HuggingFaceModel


def values(row):
    return {name: estimate.value for name, estimate in row.metrics.items()}


def test_bits_per_byte_is_a_ratio_of_sums_over_the_cut_stories(base):
    stories = [r.replace(story="Zoë 🙂 " + r.story) for r in toy_stories(2)]
    kept = [r.replace(story=r.story.partition(".")[0] + ".", cut=True) for r in stories]
    layouts = [lay_out(Chain.parse("direct", Plugins()), record) for record in kept]
    nats = sum(cost.nats for costs in HuggingFaceModel(base).score(layouts) for cost in costs)
    size = sum(len(record.story.encode()) for record in kept)
    row = compare(stories, "direct", model=base, max_words=12).rows[0]
    assert values(row)["bits_per_byte"] == pytest.approx(nats / log(2) / size)


def test_the_bound_is_the_sum_of_its_parts(corpus, run, extras):
    figures = values(compare(corpus, "keyword,fist,names", run=run, plugins=extras()).rows[0])
    parts = [figures[f"{part}_bits_per_byte"] for part in ("plan", "story", "mention")]
    assert min(parts) > 0
    assert figures["bits_per_byte"] == pytest.approx(sum(parts))


def test_a_true_plan_saves_bits_and_a_chain_does_not_differ_from_itself(corpus, run):
    first, twin, human = compare(corpus, ["fist", "fist"], run=run).rows
    assert first.metrics["saved_bits_per_byte"].low > 0
    assert {(d.value, d.low, d.high) for d in twin.differences.values()} == {(0, 0, 0)}
    assert human.stages == "human"


def test_the_signature_changes_with_stories_model_and_options(corpus, run, base):
    settings = [
        {"run": run, "limit": 2},
        {"run": run, "limit": 3},
        {"model": base, "limit": 2},
        {"run": run, "limit": 2, "plugins": Plugins(settings={"keyword.phrases": 2})},
    ]
    assert len({compare(corpus, "keyword", **each).signature for each in settings}) == 4


def test_a_stage_that_is_no_model_has_no_likelihood(corpus, run, extras):
    with pytest.raises(StoryplanError, match="'shout' is no language model"):
        compare(corpus, "keyword", run=run, plugins=extras(keyword__planner="shout"))


def test_intervals_match_the_standard_error_and_widen_for_shared_prompts():
    ratios = [(index % 2, 1) for index in range(400)]
    apart = Bootstrap([str(index) for index in range(400)], 0).draws(ratios).estimate()
    shared = Bootstrap([str(index % 100) for index in range(400)], 0).draws(ratios).estimate()
    assert apart.value == 0.5
    assert apart.high - apart.low == pytest.approx(2 * 1.96 * 0.5 / 20, rel=0.12)
    assert shared.high - shared.low == pytest.approx(2 * 1.96 * 0.5 / 10, rel=0.12)


def test_one_story_gives_no_interval():
    assert Bootstrap(["a"], 0).draws([(1, 2)]).estimate().low is None
