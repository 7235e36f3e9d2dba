"""What an earlier release stored opens whole, and what a later one stored is refused."""

import json

import pytest

from helpers import DATA
from storyplan import Corpus, Plugins, Run, Words, Writer, lay_out, read_records, restore
from storyplan.pipeline import Pipelines
from storyplan.training.folder import is_intact

STORED = DATA / "format-1"
LINES = list(map(json.loads, (STORED / "records.jsonl").read_text("utf-8").splitlines()))


@pytest.fixture(autouse=True)
def _beside_the_runs(monkeypatch):
    monkeypatch.chdir(STORED)


@pytest.fixture
def records():
    return {record.id: record for record in read_records("records.jsonl")}


@pytest.mark.parametrize("file", ["records.jsonl", "records.yaml"])
def test_records_keep_every_key_and_count_as_unedited(file):
    for record, line in zip(read_records(file), LINES, strict=True):
        assert {key: record.fields()[key] for key in line} == line
        assert all(record.was_written(*level) for level in record.levels.items())


def test_mentions_restore_the_story(records):
    record = records["café"]
    assert restore(record.levels["coref"], [each.text for each in record.mentions]) == record.story


def test_finished_records_are_a_corpus():
    stories = [each.story for each in Corpus("records.jsonl", skip_bad_rows=True).read()]
    assert stories == [line["story"] for line in LINES if line["story"]]


@pytest.mark.parametrize(
    ("folder", "story", "nats"), [("whole", "long", 324.486), ("adapter", "frames", 539.785)]
)
def test_a_run_scores_a_story_as_it_did(records, folder, story, nats):
    run, record = Run.open(folder), records[story]
    stored = json.loads((run.folder / "run.json").read_bytes())
    assert run.manifest.model_dump(include=set(stored)) == stored
    assert is_intact(run.weights)
    pipelines = Pipelines(run, Plugins(), "score", "cpu")
    (costs,) = pipelines.model(run).score([lay_out(pipelines.chain(record.stages), record)])
    assert sum(cost.nats for cost in costs) == pytest.approx(nats, abs=0.01)


def test_a_part_written_story_is_carried_on(records):
    draft = records["draft"]
    (record,) = Writer("whole", words=Words(30, 90)).complete([draft], seed=draft.seed)
    assert record.story.startswith("Mira opened the torn map.\n\n")
    assert record.levels["fist"].startswith("torn map\nsilver bell")
    assert record.note == draft.note


@pytest.mark.parametrize(
    "command",
    [
        "chain --from records.jsonl",
        "abstract records.jsonl --stages keyword",
        "chain Door --run .",
        "compare --run .",
    ],
)
def test_a_later_format_asks_for_an_upgrade(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "records.jsonl").write_text(json.dumps(LINES[0] | {"format": 2}))
    (tmp_path / "run.json").write_text('{"format": 2, "models": []}')
    message = cli(*command.split(), code=1).stderr
    assert "has format 2, and this storyplan reads up to 1. Upgrade storyplan." in message
