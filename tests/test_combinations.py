"""Every legal chain of the bundled decompositions, on a tiny model."""

import re
from itertools import combinations, permutations, product
from math import isfinite

import pytest

from helpers import ROOT, toy_stories
from storyplan import (
    Chain,
    Decomposition,
    Kind,
    Plan,
    Plugins,
    Record,
    Training,
    Words,
    Writer,
    abstract,
    compare,
    find_placeholders,
    lay_out,
    restore,
    train,
)

PLUGINS = Plugins(settings={"summary.method": "extractive"})
STORY = Record(id="1", prompt="A key.", story='Mira found a key. "It is mine," she told Tomas.')


def names(kind):
    # These tags would more than double the chains, and test_baselines.py has them.
    found = [name for name in PLUGINS.names(Decomposition) if name != "discourse"]
    return [name for name in found if PLUGINS.get(Decomposition, name).kind is kind]


def orders(kind):
    return [each for size in range(9) for each in permutations(names(kind), size)]


ENTITIES = [each for size in (0, 1) for each in combinations(names(Kind.ENTITY), size)]
MIXES = product(orders(Kind.PLAN), orders(Kind.INTERLEAVED), ENTITIES)
CHAINS = [*names(Kind.NONE), *filter(None, (",".join(sum(mix, ())) for mix in MIXES))]
#: For the tests that run a model. Each two plans meet in both orders, and all of them at once.
PLANS = names(Kind.PLAN)
COVER = [
    stages
    for stages in CHAINS
    if len(plans := [each for each in stages.split(",") if each in PLANS]) <= 2 or plans == PLANS
]


@pytest.fixture
def short_plans(monkeypatch):
    for each in PLUGINS.classes.values():
        if issubclass(each, Plan):
            monkeypatch.setattr(each, "max_words", 3)


def test_all_are_listed():
    assert len(set(CHAINS)) == 1 + (1 + 4 + 12 + 24 + 24) * 2 * 3 - 1
    assert len(COVER) == 1 + (1 + 4 + 12 + 1) * 2 * 3 - 1


def test_every_layout_restores_the_story():
    for stages in CHAINS:
        (record,) = abstract([STORY], stages, PLUGINS)
        chain = Chain.parse(stages, PLUGINS)
        layout = lay_out(chain, record)
        text = "".join(each.text for each in layout if each.prose)
        planned = [each.level for each in layout[:-1] if not each.given]
        assert planned == [plan.name for plan in chain.all_plans]
        assert restore(text, [each.text for each in record.mentions]) == STORY.story
        shows_name = "mira" in "".join(record.levels.values()).lower()
        assert shows_name == bool(chain.levels and not chain.entity)


def test_every_mix_writes_a_story(run, short_plans):
    writer = Writer(run, words=Words(1, 5), plugins=PLUGINS)
    records = list(writer.complete([writer.draft("a key", stages) for stages in COVER], seed=0))
    assert [",".join(record.stages) for record in records] == COVER
    for record in records:
        assert [*record.levels] == [name for name in record.stages if name != "direct"]
        assert record.story
        assert not find_placeholders(record.story)


def test_every_mix_has_a_bound(run):
    *rows, _ = compare([STORY], COVER, run=run, plugins=PLUGINS).rows
    assert [row.stages for row in rows] == COVER
    for row in rows:
        assert isfinite(row.metrics["bits_per_byte"].value)
        assert ("mention_bits_per_byte" in row.metrics) == row.stages.endswith(("ner", "coref"))


def test_a_sample_of_chains_is_learnt_and_filled(base, tmp_path):
    chains = ["srl,coref", "summary,keyword,fist,ner", "compression,srl,ner", "fist,coref", "coref"]
    training = Training(method="full", epochs=8, learning_rate=5e-3, precision="float32")
    stories, valid = toy_stories(40), toy_stories(5, 1)
    run = train(
        stories, chains, tmp_path, model=base, training=training, valid=valid, plugins=PLUGINS
    )
    before, *_, after = run.manifest.results["validation_nats_per_token"].values()
    assert after < before / 3
    writer = Writer(tmp_path, words=Words(20, 60))
    for record in writer.complete([writer.draft("Tale 1", each) for each in chains], seed=0):
        assert record.mentions
        assert not re.search(r"ent\d|###", record.story)


def test_the_core_branches_on_no_decomposition():
    quoted = "|".join(PLUGINS.names(Decomposition))
    branch = re.compile(
        rf"(==|!=| in) [(\[{{]?[\"']({quoted})[\"']|[\"']({quoted})[\"'] (not )?in "
    )
    files = [*(ROOT / "storyplan").rglob("*.py")]
    assert files
    assert [path.name for path in files if branch.search(path.read_text("utf-8"))] == []
