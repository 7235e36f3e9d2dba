import json
import os
from collections import Counter
from math import exp, log
from random import Random

import pytest

from helpers import DATA, tiny_model, toy_stories, write_corpus
from storyplan import (
    Chain,
    Plugins,
    Record,
    Run,
    StoryplanError,
    Training,
    Words,
    abstract,
    compare,
    lay_out,
    train,
)
from storyplan.evaluation.results.bootstrap import Bootstrap
from storyplan.models.huggingface import HuggingFaceModel
from storyplan.run import Manifest
from storyplan_plugins.metrics.adherence import Adherence

SHORT = Words(1, 100)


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
    plans = [figures[f"plan_bits_per_byte.{name}"] for name in ("keyword", "fist")]
    assert min(plans) > 0
    assert parts[0] == pytest.approx(sum(plans))


def test_a_true_plan_saves_bits_and_a_chain_does_not_differ_from_itself(corpus, run):
    first, twin, human = compare(corpus, ["fist", "fist"], run=run).rows
    assert first.metrics["saved_bits_per_byte"].low > 0
    assert {(d.value, d.low, d.high) for d in twin.differences.values()} == {(0, 0, 0)}
    assert "story_nats_per_token" not in twin.differences
    assert human.stages == "human"


def test_the_signature_changes_with_stories_model_and_options(corpus, run, base):
    settings = [
        {"run": run, "limit": 2},
        {"run": run, "limit": 3},
        {"model": base, "limit": 2},
        {"run": run, "limit": 2, "plugins": Plugins(settings={"keyword.phrases": 2})},
        {"run": run, "limit": 2, "plugins": Plugins(settings={"hf.engine": "torch"})},
    ]
    assert len({compare(corpus, "keyword", **each).signature for each in settings}) == 5


def test_a_stage_that_is_no_model_has_no_likelihood(corpus, run, extras):
    with pytest.raises(StoryplanError, match="'shout' is no language model"):
        compare(corpus, "keyword", run=run, plugins=extras(keyword__planner="shout"))


def test_intervals_match_the_standard_error_and_widen_for_shared_prompts():
    ratios = [[{"x": (index % 2, 1)} for index in range(400)]]
    apart = Bootstrap([str(index) for index in range(400)], 0).draws(ratios)["x"].estimate()
    shared = Bootstrap([str(index % 100) for index in range(400)], 0).draws(ratios)["x"].estimate()
    assert apart.value == 0.5
    assert apart.high - apart.low == pytest.approx(2 * 1.96 * 0.5 / 20, rel=0.12)
    assert shared.high - shared.low == pytest.approx(2 * 1.96 * 0.5 / 10, rel=0.12)


def test_one_story_gives_no_interval():
    assert Bootstrap(["a"], 0).draws([[{"x": (1, 2)}]])["x"].estimate().low is None


def test_intervals_take_in_the_luck_of_the_seed():
    bootstrap = Bootstrap(list("abcd"), 0)
    estimate = bootstrap.draws([[{"x": (value, 1)}] * 4 for value in (1, 3)])["x"].estimate()
    assert (estimate.value, estimate.low, estimate.high) == (2, 1, 3)


@pytest.fixture(scope="module")
def controls(tmp_path_factory):
    """The rows of a tiny model that has learnt two-word stories under each control."""

    def stories(count, seed):
        random, toys = Random(f"prompts {seed}"), toy_stories(count, seed)
        texts = (" ".join(each.story.split()[:2]) + "." for each in toys)
        return [Record(prompt="".join(random.choices("ACDEFGHJKL", k=2)), story=t) for t in texts]

    # From the usual small weights, attention is slow to find the word to copy.
    base = tiny_model(tmp_path_factory.mktemp("wide"), initializer_range=0.12)
    plugins, chains = Plugins([DATA / "controls.py"]), ["direct", "noise", "copy", "copy"]
    training = Training(method="full", batch_size=8, learning_rate=4e-3, precision="float32")
    folder = tmp_path_factory.mktemp("controls")
    train(stories(2400, 0), chains, folder, model=base, training=training, plugins=plugins)
    rows = compare(stories(60, 1), run=folder, plugins=plugins).rows
    return {row.stages: row for row in rows}


def test_a_plan_of_random_words_saves_no_bits(controls):
    saved = controls["noise"].metrics["saved_bits_per_byte"]
    margin = 0.05 * controls["noise"].metrics["story_bits_per_byte"].value
    assert -margin < saved.low < saved.high < margin
    assert controls["noise"].differences["bits_per_byte"].low > 0


def test_a_plan_that_copies_the_story_makes_it_cheap_and_gains_nothing(controls):
    copy, direct = values(controls["copy"]), values(controls["direct"])
    assert copy["story_bits_per_byte"] < direct["story_bits_per_byte"] / 2
    assert controls["copy"].metrics["saved_bits_per_byte"].low > direct["bits_per_byte"] / 2
    assert copy["bits_per_byte"] > 0.97 * direct["bits_per_byte"]


@pytest.fixture
def counting(tmp_path, monkeypatch, cache):
    """Compares with a stand-in model, and gives the result and the work that this took."""
    log = tmp_path / "log"
    monkeypatch.setenv("COUNTING_LOG", str(log))

    def counted(chains, stories=None, files=(), settings=None, **options):
        log.write_text("")
        plugins = Plugins([DATA / "counting.py", *files], settings)
        options = {"model": "counting", "words": SHORT, "plugins": plugins} | options
        result = compare(stories or toy_stories(6), chains, **options)
        return result, Counter(log.read_text().split()[::2])

    counted.log = log
    return counted


def test_perplexities_leave_the_plan_unpaid_and_count_words_as_fang_does(counting):
    result, _ = counting("keyword", [Record(story="Don't go.\nRun")])
    figures = values(result.rows[0])
    assert figures["bpe_perplexity"] == pytest.approx(exp(2))
    assert figures["word_perplexity"] == pytest.approx(exp(2 * 13 / 7))


def test_adding_a_chain_and_its_plugin_costs_only_that_chain(counting):
    first, work = counting(["direct"])
    assert work == {"direct": 6}
    second, work = counting(["direct", "copy"], files=[DATA / "controls.py"])
    assert work == {"copy": 12}
    assert second.rows[0] == first.rows[0]
    assert counting(["direct"], fresh=True)[1] == {"direct": 6}


def test_an_edited_plugin_or_option_is_not_answered_from_the_cache(counting, tmp_path):
    plugin, source = tmp_path / "mine.py", (DATA / "controls.py").read_text()

    def plan(code):
        plugin.write_text(code)
        result, _ = counting("copy", files=[plugin], metrics=["adherence"])
        return result.writings["copy"].stories[0].levels["copy"]

    shouting = source.replace('name = "copy"', 'name = "copy"\n    repair = lambda _, t: t.upper()')
    assert plan(source).upper() == plan(shouting) != plan(source)
    assert counting("direct", metrics=["adherence"])[1] == {"write": 6}
    assert counting("direct", metrics=["adherence"])[1] == {}
    assert counting("direct", metrics=["adherence"], words=Words(2, 90))[1] == {"write": 6}


def test_a_plugin_edited_during_the_work_leaves_no_stale_result(counting, tmp_path):
    plugin, source = tmp_path / "mine.py", (DATA / "controls.py").read_text()
    plugin.write_text(source)
    edited = source.replace('name = "copy"', 'name = "copy"\n    repair = lambda _, t: "edited"')
    options = {"files": [plugin], "write": True, "metrics": ["nll"]}
    counting("copy", progress=lambda *_: plugin.write_text(edited), **options)
    result, _ = counting("copy", **options)
    assert result.writings["copy"].stories[0].levels["copy"] == "edited"


def test_stories_from_a_cpu_are_not_mixed_with_a_gpus(counting, monkeypatch):
    signatures = set()
    for on_cpu in (True, False):
        monkeypatch.setattr("storyplan.evaluation.trials.bench.is_cpu", lambda _, cpu=on_cpu: cpu)
        result, work = counting("direct", metrics=["adherence"])
        assert work == {"write": 6}
        signatures.add(result.signature)
    assert len(signatures) == 2


def test_too_few_prompts_give_no_verdict_on_a_plan(counting):
    assert counting("fist", toy_stories(5))[0].findings == []
    assert counting("fist", toy_stories(6))[0].findings[0].startswith("The plans of fist cost")


def test_seeds_with_no_training_say_that_its_luck_is_left_out(counting):
    result, _ = counting("direct", metrics=["adherence"], seeds=2)
    assert "leave out the luck of training" in result.remarks[0]


def test_a_maximum_does_not_grow_with_the_seeds(counting, monkeypatch):
    seeds = iter([[1, 2], [1, 6], [4, 1], [1, 4]])
    monkeypatch.setattr(Adherence, "maxima", frozenset({"x"}))
    monkeypatch.setattr(Adherence, "judge", lambda *_: [{"x": (n, 1)} for n in next(seeds)])
    chain, human = counting("direct", toy_stories(2), metrics=["adherence"], seeds=3)[0].rows
    assert chain.metrics["x"].value == human.metrics["x"].value == 4


def test_an_interrupted_comparison_resumes(counting, monkeypatch):
    monkeypatch.setenv("COUNTING_DIES_AT", "4")
    with pytest.raises(KeyboardInterrupt):
        counting("direct")
    monkeypatch.delenv("COUNTING_DIES_AT")
    resumed, work = counting("direct")
    assert work == {"direct": 2}
    assert resumed == counting("direct", fresh=True)[0]


def test_workers_give_what_one_process_does(counting):
    spread, work = counting("sizes", files=[DATA / "extras.py"], workers=2)
    assert work == {"sizes": 12}
    assert str(os.getpid()) not in counting.log.read_text().split()
    assert spread == counting("sizes", files=[DATA / "extras.py"], fresh=True)[0]


def test_each_step_reports_on_all_rows(counting):
    last = {}
    counting(["direct", "fist"], progress=lambda task, *state: last.update({task: state[:2]}))
    assert last == {"Step 1 of 2, abstracting stories": (12, 12), "Step 2 of 2, nll": (12, 12)}


def test_stories_that_share_a_prompt_or_a_row_differ_by_seed(counting):
    stories = [r.replace(prompt="One prompt.") for r in toy_stories(3)]
    result, work = counting("direct", stories, metrics=["adherence"], seeds=2)
    assert work == {"write": 6}
    assert len({each.story for each in result.writings["direct"].stories}) == 3


@pytest.mark.parametrize(("name", "separator"), [("fist", "\n"), ("keyword", "; ")])
def test_stories_are_written_from_gold_shuffled_and_first_plans(counting, name, separator):
    sources = ["gold", "shuffled", "first", "generated"]
    stories = [r.replace(story=f"{r.story}\n\n{r.story}") for r in toy_stories(3)]
    options = {"plans": sources, "metrics": ["adherence"], "words": Words(1, 300)}
    result, _ = counting(["direct", name], stories, **options)
    names = [f"{name} ({each})" for each in sources[:3]] + [name]
    assert [row.name for row in result.rows] == ["direct", *names, "human"]
    gold, shuffled, first, generated = (
        [each.levels[name].split(separator) for each in result.writings[row].stories]
        for row in names
    )
    assert gold == [each.levels[name].split(separator) for each in abstract(stories, name)]
    assert shuffled != gold
    for true, mixed, opened, own in zip(gold, shuffled, first, generated, strict=True):
        assert true[0] == mixed[0] == opened[0] != own[0]
        assert sorted(mixed) == sorted(true)
        assert not set(opened[1:]) & set(true)


def test_another_systems_stories_are_matched_by_prompt_or_by_id(tmp_path):
    human, path = toy_stories(3), tmp_path / "theirs.jsonl"

    def read(rows):
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        result = compare(human, stories=path, metrics=["adherence"])
        assert [row.stages for row in result.rows] == [str(path), "human"]
        return [each.story for each in result.writings[str(path)].stories]

    expected = ["Story 0.", "Story 1.", "Story 2."]
    by_prompt = [{"prompt": f"TALE {n} of the sea .", "text": f"Story {n}."} for n in (7, 2, 0, 1)]
    assert read(by_prompt) == expected
    assert read(row | {"prompt": f"[WP] {row['prompt'][:-2]}"} for row in by_prompt) == expected
    assert read({"id": n, "story": f"Story {n}."} for n in (2, 1, 0)) == expected
    with pytest.raises(StoryplanError, match=r"no story for 1 of the 3 .* such as 1 \('Tale 1"):
        read(by_prompt[:3])


def test_each_chain_is_trained_alike_and_only_once(corpus, base, cache):
    options = {"model": base, "train_stories": 4, "limit": 2, "seeds": 2}
    result = compare(corpus, ["direct", "fist"], **options)
    direct, fist, _ = result.rows
    assert direct.training | {"tokens": 0} == fist.training | {"tokens": 0}
    assert (direct.training["updates"], direct.training["stories"]) == (2, 4)
    assert direct.training["tokens"] < fist.training["tokens"]
    manifests = [Run.open(folder).manifest for folder in fist.runs]
    assert [(m.chains, m.training["seed"]) for m in manifests] == [(["fist"], 0), (["fist"], 1)]
    assert not any("differ in" in each or "not trained" in each for each in result.warnings)

    def times():
        return {path: path.stat().st_mtime_ns for path in cache.rglob("run.json")}

    before = times()
    assert compare(corpus, "fist", **options).rows[0].metrics == fist.metrics
    assert times() == before


def test_chains_come_from_the_runs_that_learnt_them(corpus, run, base, tmp_path):
    other = train(toy_stories(2), "fist", tmp_path / "other", model=base).folder
    result = compare(corpus, ["direct", "fist", "keyword,fist"], run=[other, run], limit=2)
    assert [(row.name, row.runs) for row in result.rows[:-1]] == [
        ("direct", [str(run)]),
        (f"fist ({other})", [str(other)]),
        (f"fist ({run})", [str(run)]),
        ("keyword,fist", [str(other)]),
    ]
    warnings = "\n".join(result.warnings)
    assert warnings.count("was not trained on") == warnings.count("on keyword,fist (only") == 1
    assert f"direct and fist ({other}) differ in number of stories" in warnings
    assert f"fist ({run}) differ" not in warnings


def test_stories_and_prompts_that_training_had_are_flagged(run, tmp_path):
    a, b, c, d = (r.replace(prompt=p) for r, p in zip(toy_stories(4), "abcd", strict=True))
    leaked = [a.replace(prompt="e", story=a.story.upper()), c.replace(prompt="B"), d]
    corpus = write_corpus(tmp_path / "leaky.jsonl", {"train": [a, b], "test": leaked})
    stories, prompts = compare(corpus, "direct", run=run).warnings
    assert stories.startswith("1 of the 3 compared stories are also in the corpus's train split")
    assert prompts.startswith("1 of the 3 compared stories share their prompt")
    clean = write_corpus(tmp_path / "clean.jsonl", {"train": [a, b], "test": [c, d]})
    assert compare(clean, "direct", run=run).warnings == []


@pytest.mark.parametrize(
    ("learnt", "compared", "warning"),
    [
        ("train", "train", "2 of the 2 compared stories are also in the corpus's train split"),
        ("train", "all", "2 of the 4 compared stories are also in the corpus's train split"),
        ("test", "test", "2 of the 2 compared stories are also in the corpus's test split"),
        ("all", "test", "2 of the 2 compared stories are also in what `train --split all` takes"),
        ("test", "train", ""),
    ],
)
def test_comparing_on_the_split_of_a_training_is_flagged(base, tmp_path, learnt, compared, warning):
    a, b, c, d = (r.replace(prompt=p) for r, p in zip(toy_stories(4), "abcd", strict=True))
    corpus = write_corpus(tmp_path / "corpus.jsonl", {"train": [a, b], "test": [c, d]})
    run = train(corpus, "direct", tmp_path / "run", model=base, split=learnt).folder
    assert "".join(compare(corpus, run=run, split=compared).warnings).partition(".")[0] == warning


def test_overlap_is_found_in_cut_stories_and_past_a_bad_training_row(tmp_path):
    story = toy_stories(1)[0].story.replace("\n", " ")
    files = {"train.wp_source": "a\nb", "train.wp_target": f"\n{story}"}
    files |= {"test.wp_source": "c", "test.wp_target": story}
    (corpus := tmp_path / "corpus").mkdir()
    for name, text in files.items():
        (corpus / name).write_text(text + "\n")
    Manifest(model="counting", chains=["direct"], data={"stories": 1}).write(tmp_path)
    plugins = Plugins([DATA / "counting.py"])
    (warning,) = compare(corpus, run=tmp_path, plugins=plugins, max_words=20).warnings
    assert warning.startswith("1 of the 1 compared stories are also in")


def test_with_no_corpus_the_sample_is_used_and_called_model_written(cli):
    counting = ["--plugin", DATA / "counting.py", "--model", "counting"]
    result = json.loads(cli("compare", *counting, "--stages", "fist", "--format", "json").stdout)
    assert result["stories"] == 16
    assert "model-written" in result["signature"]
    assert "model-written" in result["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--train-stories 5", "Name at least one chain"),
        ("--stages fist --train-stories 5 --run x", "Leave out --run"),
        ("--seeds 2", "repeats training and writing"),
        ("--epochs 2", "Add --train-stories"),
        ("--plans gold --metrics nll", "Add one of: adherence"),
        ("--stories nowhere.csv", "nowhere.csv"),
        ("-o table.html", "--report"),
        ("--report mine.jsonl/r.html", "Can't write mine.jsonl/r.html"),
        ("-o x.txt --report x.txt", "name one file"),
        ("--stories mine.jsonl --report mine.jsonl", "--report would replace the input"),
        ("--votes mine.jsonl", "not as the pairwise page saves"),
        ("mine.jsonl --stages fist --train-stories 5", "needs a corpus with a train split"),
    ],
)
def test_a_mistake_is_one_short_message(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "mine.jsonl", {"test": toy_stories(2)})
    result = cli("compare", *arguments.split(), code=1)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.jsonl"]
