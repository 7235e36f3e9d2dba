import shutil

import pytest
import torch
from filelock import FileLock
from safetensors.torch import load_file

from helpers import AWKWARD, tiny_model, toy_stories
from storyplan import Plugins, Run, StoryplanError, Training, Words, Writer, compare, train
from storyplan.training import checkpoint

STORIES = toy_stories(12)


def interrupt_at(step):
    def progress(task, done, total=None, note=""):
        if (task, done) == ("Training", step):
            raise KeyboardInterrupt

    return progress


def weights(run):
    (path,) = run.weights.glob("*.safetensors")
    return load_file(path)


def bits(corpus, stages="fist", **source):
    return compare(corpus, stages, limit=3, **source).rows[0].metrics["bits_per_byte"].value


def test_the_validation_loss_falls(run):
    first, *_, last = Run.open(run).manifest.results["validation_nats_per_token"].values()
    assert last < first / 4


def test_an_adapter_is_reloaded_as_it_was_trained_also_after_a_move(tmp_path, base):
    training = Training(epochs=3, learning_rate=0.02, precision="float32")
    run = train(STORIES, "direct", tmp_path / "a", model=base, training=training, valid=STORIES[:3])
    first, last = run.manifest.results["validation_nats_per_token"].values()
    moved = shutil.move(tmp_path / "a", tmp_path / "déplacé b")
    metrics = compare(STORIES[:3], run=moved).rows[0].metrics
    assert metrics["story_nats_per_token"].value == pytest.approx(last, rel=1e-4)
    assert last < first - 0.1


@pytest.mark.parametrize("second", ["lora", "full"])
@pytest.mark.parametrize("first", ["lora", "full"])
def test_a_training_goes_on_from_a_run(tmp_path, base, first, second):
    def lesson(name, chain, method, **source):
        training = Training(method=method, learning_rate=0.01, precision="float32")
        run = train(STORIES, chain, tmp_path / name, training=training, valid=STORIES[:3], **source)
        return run, list(run.manifest.results["validation_nats_per_token"].values())

    one, before = lesson("one", "direct", first, model=base)
    two, after = lesson("two", "direct", second, run=one.folder)
    assert after[0] == pytest.approx(before[-1], rel=1e-4)
    metrics = compare(STORIES[:3], run=two.folder).rows[0].metrics
    assert metrics["story_nats_per_token"].value == pytest.approx(after[-1], rel=1e-4)
    three, _ = lesson("three", "keyword", second, run=two.folder)
    assert three.manifest.chains == ["direct", "keyword"]
    assert [each["weights"] for each in three.manifest.earlier] == [
        each.manifest.weights for each in (one, two)
    ]


def test_a_run_that_goes_on_keeps_its_rank_and_its_stages(tmp_path, base):
    job = STORIES[:2], "keyword"
    one = train(*job, tmp_path / "one", model=base, training=Training(rank=2, only="planner"))
    two = train(*job, tmp_path / "two", run=one.folder, training=Training(only="realizer"))
    assert (two.manifest.training["rank"], two.manifest.stages) == (2, ["planner", "realizer"])
    with pytest.raises(StoryplanError, match="has rank 2"):
        train(*job, tmp_path / "three", run=one.folder, training=Training(rank=4))


@pytest.mark.parametrize("method", ["lora", "full"])
def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, method, monkeypatch, caplog):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoint, "WORK_PER_SAVE", 0)
    caplog.set_level("INFO", "storyplan")
    with_dropout = tiny_model(tmp_path / "base", "gpt2")
    job = {
        "model": with_dropout,
        "training": Training(method=method, epochs=2),
        "valid": STORIES[:2],
    }
    whole = train(STORIES, "fist", tmp_path / "whole", **job)
    with pytest.raises(KeyboardInterrupt):
        train(STORIES, "fist", tmp_path / "parts", **job, progress=interrupt_at(8))
    with pytest.raises(StoryplanError, match="has not finished"):
        Run.open(tmp_path / "parts")
    with pytest.raises(StoryplanError, match="unfinished run that differs in data"):
        train(STORIES[1:], "fist", tmp_path / "parts", **job)
    resumed = train(STORIES, "fist", tmp_path / "parts", **job)
    assert "Resuming from update 8 of 12" in caplog.text
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=0)
    assert resumed.manifest.results == whole.manifest.results


def test_a_finished_run_is_replaced_only_when_asked_and_only_at_the_end(tmp_path, base):
    old = train(STORIES, "fist", tmp_path, model=base)
    with pytest.raises(StoryplanError, match="--overwrite"):
        train(STORIES, "direct", tmp_path, model=base)
    with pytest.raises(KeyboardInterrupt):
        train(STORIES, "direct", tmp_path, model=base, overwrite=True, progress=interrupt_at(2))
    assert Run.open(tmp_path).manifest == old.manifest
    assert weights(old)
    new = train(STORIES, "direct", tmp_path, model=base, overwrite=True)
    assert new.manifest.chains == ["direct"]
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == [new.weights]


def test_training_again_replaces_damaged_weights_of_the_same_name(tmp_path, base):
    (path,) = train(STORIES[:2], "direct", tmp_path, model=base).weights.glob("*.safetensors")
    whole = path.read_bytes()
    path.write_bytes(whole[:200])
    train(STORIES[:2], "direct", tmp_path, model=base, overwrite=True)
    assert path.read_bytes() == whole


def test_a_folder_in_other_use_is_refused(tmp_path, base):
    with FileLock(tmp_path / ".lock"), pytest.raises(StoryplanError, match="Another command"):
        train(STORIES, "fist", tmp_path, model=base)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(StoryplanError, match="is not a run"):
        train(STORIES, "fist", tmp_path, model=base, overwrite=True)


def test_each_stage_can_have_its_own_model(tmp_path, base, corpus, run):
    planner = tmp_path / "planner"
    train(STORIES, "fist", planner, model=base, training=Training(only="planner"))
    with pytest.raises(StoryplanError, match="as a planner only, so it can't be the realizer"):
        Writer(planner).write("A tale.")

    plugins = Plugins(settings={"fist.planner": str(planner)})
    mixed, alone = (
        compare(corpus, "fist", run=run, plugins=p).rows[0].metrics for p in (plugins, None)
    )
    assert mixed["story_bits_per_byte"].value == pytest.approx(alone["story_bits_per_byte"].value)
    assert mixed["plan_bits_per_byte"].value > 2 * alone["plan_bits_per_byte"].value
    assert Writer(run, plugins=plugins, words=Words(30, 70)).write("A tale.", seed=0).story


def test_the_two_stages_share_out_the_tokens(tmp_path, base):
    def tokens(name, **options):
        run = train(
            STORIES[:2], "keyword,fist", tmp_path / name, model=base, training=Training(**options)
        )
        return run.manifest.results["tokens"]

    both = tokens("both")
    assert tokens("p", only="planner") + tokens("r", only="realizer") == both
    assert tokens("all", learn_prompts=True) > both


def test_a_run_remembers_its_options(tmp_path, base):
    train(
        STORIES, "fist", tmp_path, model=base, plugins=Plugins(settings={"fist.layout": "prepend"})
    )
    assert Writer(tmp_path).chain().interleaved == []


def test_awkward_stories_train_score_and_realise(tmp_path, base):
    stories = list(AWKWARD.values())
    train(stories, ["keyword,fist"], tmp_path, model=base)
    assert 0 < bits(stories[9:], "keyword,fist", run=tmp_path) < 100
    writer = Writer(tmp_path, words=Words(1, 5))
    (record,) = writer.complete([writer.draft("P", "keyword").replace(levels={"keyword": ""})])
    assert record.levels == {"keyword": ""}
    assert record.story


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("run.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "Upgrade"),
        ("run.json", lambda data: data[:20], "is damaged"),
        ("weights-*/*.safetensors", lambda data: data[:200], "Can't load"),
    ],
)
def test_a_damaged_run_is_explained(tmp_path, base, pattern, damage, message):
    train(STORIES[:2], "direct", tmp_path, model=base)
    (path,) = tmp_path.glob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StoryplanError, match=message):
        Writer(tmp_path).write("A tale.")
