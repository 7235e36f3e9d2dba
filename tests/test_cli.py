import json
import re
import subprocess
import sys

import pytest

from helpers import DATA, ROOT
from storyplan import Segment, StoryplanError, Writer, log, read_records
from storyplan.sentences import split_at

HEAVY = ("torch", "transformers", "spacy", "numpy", "nltk")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["--help"], 0), (["plugins"], 0), (["chain", "--stages", "fist,fist", "A door."], 1)],
)
def test_light_commands_import_nothing_heavy(arguments, code):
    command = [sys.executable, "-X", "importtime", ROOT / "cli.py", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    imported = set(re.findall(r"\| +(\w+)", result.stderr))
    assert result.returncode == code
    assert "storyplan" in imported
    assert not imported & set(HEAVY)


def test_a_warning_and_an_error_do_not_run_on_from_a_streamed_story(cli, run, monkeypatch):
    def complete(self, *_, listener, **__):
        listener(Segment("story", "It rained", prose=True))
        log.warning("Wet.")
        listener(Segment("story", "It rained on", prose=True))
        raise StoryplanError("Flooded.")

    monkeypatch.setattr(Writer, "complete", complete)
    output = cli("chain", "--run", run, "A tale.", code=1).output
    assert output.endswith("It rained\nWarning: Wet.\n on\nError: Flooded.\n")


def test_chain_streams_the_plan_and_the_story_that_it_records(cli, run):
    arguments = ["chain", "--run", run, "--stages", "keyword,fist", "A tale.", "--seed", 1]
    arguments += ["--words", "320:400"]  # More than one paragraph can hold.
    record = json.loads(cli(*arguments, "--format", "json").stdout)
    paragraphs = split_at(record["story"], record["breaks"])
    pairs = zip(record["levels"]["fist"].split("\n"), paragraphs, strict=True)
    body = "".join(f"[fist {n}] {event}\n{text}" for n, (event, text) in enumerate(pairs, 1))
    assert cli(*arguments).stdout == f"[keyword]\n{record['levels']['keyword']}\n\n{body}\n"


def test_the_reported_seed_repeats_the_story(cli, run):
    first = cli("chain", "--run", run, "A tale.")
    seed = re.search(r"--seed (\d+)", first.stderr)[1]
    assert cli("chain", "--run", run, "A tale.", "--seed", seed).stdout == first.stdout


def test_a_plan_is_edited_and_finished_in_place(cli, run, tmp_path):
    plan = tmp_path / "plan.yaml"
    cli(
        "chain",
        "--run",
        run,
        "--stages",
        "keyword",
        "A tale.",
        "--stop-after",
        "keyword",
        "-o",
        plan,
    )
    plan.write_text(re.sub(r"(keyword: \|-\n +).*", r"\1torn map: it's # 1", plan.read_text()))
    cli("chain", "--run", run, "--from", plan, "-o", plan)
    (record,) = read_records(plan)
    assert record.levels == {"keyword": "torn map: it's # 1"}
    assert record.story
    assert "would replace" in cli("chain", "--run", run, "--from", plan, "-o", plan, code=1).stderr


def test_a_file_of_prompts(cli, run, tmp_path):
    (tmp_path / "prompts.txt").write_text("Zoë’s tale.\r\n\r\nTwo.\r\nThree.", encoding="utf-8-sig")
    output = tmp_path / "new" / "stories.jsonl"
    cli("chain", "--run", run, "--prompts", tmp_path / "prompts.txt", "--limit", 2, "-o", output)
    records = list(read_records(output))
    assert [record.prompt for record in records] == ["Zoë’s tale.", "Two."]
    assert all(record.story for record in records)


def test_abstract_writes_what_chain_and_compare_read(cli, run, corpus, tmp_path):
    plans = tmp_path / "plans.jsonl"
    cli("abstract", corpus, "--stages", "fist", "--split", "test", "--limit", 3, "-o", plans)
    lines = cli("chain", "--run", run, "--from", plans, "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["levels"] for line in lines] == [r.levels for r in read_records(plans)]
    compare = ["compare", "--run", run, "--stages", "fist", "--format", "json"]
    result = json.loads(cli(*compare, plans, "--split", "all").stdout)
    original = json.loads(cli(*compare, corpus, "--limit", 3).stdout)
    assert (result["signature"], result["rows"]) == (original["signature"], original["rows"])
    assert [row["stages"] for row in result["rows"]] == ["fist", "human"]
    bound = result["rows"][0]["metrics"]["bits_per_byte"]
    assert bound["low"] < bound["value"] < bound["high"]


def test_a_runs_plugin_is_compared_and_asked_for_when_missing(cli, base, corpus, tmp_path):
    mine, run = ["--stages", "sizes", "--plugin", DATA / "extras.py"], tmp_path / "run"
    cli("train", corpus, *mine, "--model", base, "--limit", 2, "-o", run)
    table = cli("compare", corpus, "--stages", "direct", *mine, "--run", run, "--limit", 3).stdout
    assert re.search(r"direct +sizes\nBound, bits per byte( +\d\.\d+ \[\S+, \S+\]){2}", table)
    assert "--plugin" in cli("chain", "--run", run, "A tale.", code=1).stderr


def test_a_run_inside_a_corpus_folder_is_no_part_of_it(cli, base, corpus, tmp_path):
    (tmp_path / "toy.jsonl").write_bytes(corpus.read_bytes())
    train = ["train", tmp_path, "--stages", "direct", "--model", base, "--limit", 2]
    cli(*train, "-o", tmp_path / "runs/a")
    second = cli(*train, "--set", "fist.prompt=false", "-o", tmp_path / "runs/b")
    assert re.findall("Warning: (.*)", second.stderr) == [
        "The options of fist do nothing, because no chain here holds it."
    ]


def test_stats(cli, tmp_path):
    paragraphs = [
        "The old brass key fell.".ljust(120, "."),
        "A bell and a torn map.".ljust(120, "."),
    ]
    row = {"prompt": "Two words", "story": "\n\n".join(paragraphs), "split": "test"}
    (tmp_path / "one.jsonl").write_text(json.dumps(row))
    assert json.loads(cli("stats", tmp_path / "one.jsonl", "--format", "json").stdout) == {
        "stories": 1,
        "splits": {"train": 0, "valid": 0, "test": 1},
        "means": {
            "words_per_prompt": 2,
            "words_per_story": 11,
            "paragraphs_per_story": 2,
            "phrases_per_event": 3 / 2,
            "words_per_phrase": 7 / 3,
        },
    }


def test_plugins_lists_kinds_and_options(cli):
    listing = cli("plugins", "--plugin", DATA / "extras.py", "--set", "keyword.phrases=3").stdout
    for expected in ["fist (interleaved plan", "numbered (entity filler", "keyword.phrases=3"]:
        assert expected in listing


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("chain", "Give a prompt"),
        ("chain P --prompts OUTLINE", "not both"),
        ("chain --stages direct --outline OUTLINE", "no plan to take an outline"),
        ("chain P --stages keyword --stop-after fist", "Choices: keyword"),
        ("chain P --top-p 2", "top_p"),
        ("chain P --set keyword.phrases", "has no value"),
        ("chain P --run nowhere", "not a run folder"),
        ("chain P --device cuda:99", "no device"),
        ("chain P -o story.csv", "csv"),
        ("chain --outline OUTLINE -o OUTLINE", "would replace"),
        ("abstract CORPUS --stages fist -o CORPUS", "would replace"),
        ("abstract . --stages fist -o plans.txt", "would add to the corpus"),
        ("chain outline.txt", "is a file"),
        ("abstract nowhere.csv --stages fist", "nowhere.csv"),
        ("compare CORPUS --metrics nl", "Did you mean 'nll'"),
    ],
)
def test_a_mistake_is_one_short_message(cli, corpus, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "outline.txt").write_text("brass key")
    names = {"OUTLINE": "outline.txt", "CORPUS": corpus}
    result = cli(*(names.get(word, word) for word in arguments.split()), code=1)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
