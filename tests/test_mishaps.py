"""What goes wrong on real machines ends in the right result or one message, and loses no work."""

import errno
import json
import os
import resource
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from unittest.mock import patch

import pytest
from huggingface_hub import constants

from helpers import ROOT, toy_stories
from storyplan import Corpus, Run, Training, compare, download, train
from storyplan.cache import Cache
from storyplan.training import checkpoint

SHORT = ["--words", "5:20", "--seed", 1]


@pytest.fixture(autouse=True)
def _in_a_folder_with_spaces_and_accents(tmp_path, monkeypatch):
    (folder := tmp_path / "mes écrits").mkdir()
    monkeypatch.chdir(folder)


@pytest.fixture
def refusal(cli):
    """The one message that a command ends with."""

    def message(*arguments):
        _, error = cli(*arguments, code=1).stderr.split("Error: ", 1)
        assert error.count("\n") == 1
        return error

    return message


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with patch("sys.dont_write_bytecode", True):  # Python would keep a cut .pyc file.
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def cut_short(file):
    file.write_bytes(file.read_bytes()[:-20])


def test_a_full_disk_keeps_the_old_output_and_the_finished_stories(cli, refusal, corpus):
    command = ["abstract", corpus, "--stages", "keyword", "--limit", 40, "--format", "jsonl"]
    (output := Path("plans")).write_text("old")
    with files_of_at_most(10_000):
        message = refusal(*command, "-o", output)
    assert f"plans: {os.strerror(errno.EFBIG)}. Make room" in message
    assert output.read_text() == "old"
    assert "Resuming" in cli(*command, "-o", output).stderr
    assert output.read_text() == cli(*command).stdout


@pytest.mark.parametrize("file", ["checkpoint.pt", "weights"])
def test_a_training_goes_on_after_a_full_disk(base, monkeypatch, caplog, file):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoint, "WORK_PER_SAVE", 0)
    caplog.set_level("INFO", "storyplan")
    job = {"model": base, "training": Training(method="full")}
    last = {"checkpoint.pt": 1, "weights": 2}[file]

    def fill_the_disk(task, done, *rest):
        if (task, done) == ("Training", last):
            stack.enter_context(files_of_at_most(100_000))

    with pytest.raises(OSError, match=f"unfinished/{file}"), ExitStack() as stack:
        train(toy_stories(4), "direct", "run", **job, progress=fill_the_disk)
    assert "The last checkpoint is kept" in caplog.text
    train(toy_stories(4), "direct", "run", **job)
    assert f"Resuming from update {last} of 2" in caplog.text


def test_a_training_that_was_killed_as_it_began_starts_again(base):
    Path("run/unfinished").mkdir(parents=True)
    Path("run/unfinished/run.partial-77.json").write_text("{")
    assert train(toy_stories(2), "direct", "run", model=base).weights.is_dir()


def test_a_cache_that_cannot_be_written_is_reported_once(cli, refusal, cache, run, base, corpus):
    cache.write_text("a file")
    assert cli("compare", corpus, "--run", run, "--limit", 2).stderr.count("no cache") == 1
    afresh = ["--model", base, "--stages", "direct", "--train-stories", 2]
    assert "STORYPLAN_CACHE" in refusal("compare", corpus, *afresh)


@pytest.fixture
def compare_afresh(base, corpus, cache):
    job = {"model": base, "train_stories": 2, "limit": 2}
    return lambda **more: compare(Corpus(corpus), "direct", **job, **more).rows[0].metrics


def test_a_damaged_cache_is_made_again(compare_afresh, cache):
    first = compare_afresh()
    for file in [*cache.rglob("*.safetensors"), *cache.glob("comparisons-*/*/*")]:
        cut_short(file)
    assert compare_afresh() == first


def test_a_comparison_waits_for_another_that_trains_the_same_run(compare_afresh, monkeypatch):
    making, arrived, later = Cache.making, Event(), []

    def start_another_and_stop(task, done, *rest):
        if any(Path(os.environ["STORYPLAN_CACHE"]).rglob("unfinished")):
            monkeypatch.setattr(Cache, "making", lambda *given: arrived.set() or making(*given))
            later.append(pool.submit(compare_afresh))
            later[0].add_done_callback(lambda _: arrived.set())
            arrived.wait()
            raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as pool, pytest.raises(KeyboardInterrupt):
        compare_afresh(progress=start_another_and_stop)
    assert later[0].result() == compare_afresh()


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "focus.safetensors"])
def test_a_damaged_file_is_named(refusal, run, file):
    weights = Run.open(shutil.copytree(run, "copy")).weights
    (weights / file).touch()
    cut_short(weights / file)
    assert f"{file} is damaged" in refusal("chain", "--run", "copy", "A tale.")


def test_a_run_whose_base_model_has_gone_says_so(refusal, base):
    train(toy_stories(2), "direct", "run", model=shutil.copytree(base, "base"))
    shutil.rmtree("base")
    assert "base: there is no such file or folder" in refusal("chain", "--run", "run", "A tale.")


@pytest.fixture
def cached_model(base, cache, monkeypatch):
    """The files of me/tiny, in the cache of a hub that refuses every connection."""
    repository, commit = Path("hub/models--me--tiny").resolve(), "a" * 40
    snapshot = shutil.copytree(base, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(repository.parent))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield snapshot


def test_with_no_network_the_cache_is_used_at_once(cli, refusal, cached_model, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("It waited to try again."))
    command = ["chain", "--stages", "direct", "A tale.", *SHORT, "--model"]
    assert cli(*command, "me/tiny").stdout == cli(*command, cached_model).stdout
    assert "the hub is out of reach" in refusal(*command, "me/other")
    assert not constants.HF_HUB_OFFLINE


def test_a_damaged_download_is_named_and_fetched_again(refusal, cached_model, monkeypatch):
    cut_short(file := cached_model / "model.safetensors")
    assert f"Delete {file} " in refusal("chain", "--model", "me/tiny", "A tale.")
    again = []
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: cached_model)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *given, **_: again.append(given))
    download(model="me/tiny")
    assert again == [("me/tiny", "model.safetensors")]


def test_an_empty_prompt_gets_a_story(cli, run):
    assert json.loads(cli("chain", "--run", run, "", *SHORT, "--format", "json").stdout)["story"]


def test_a_prompt_that_fills_the_context_is_named_and_spares_earlier_ones(cli, refusal, run):
    command = ["chain", "--run", run, "--prompts", "prompts.txt", *SHORT, "-o", "stories.jsonl"]
    Path("prompts.txt").write_text("A tale.\n" + "sea " * 3000)
    message = refusal(*command)
    assert message.startswith("Story 2 ('sea sea")
    assert "too little of the model's 2,048" in message
    Path("prompts.txt").write_text("A tale.\nThe sea.")
    assert "Resuming: 1 " in cli(*command).stderr


def test_half_a_character_in_a_record_is_refused(refusal, run):
    Path("plan.json").write_text(r'{"prompt": "A tale \ud83d"}')
    assert "half a character" in refusal("chain", "--run", run, "--from", "plan.json")


@pytest.mark.parametrize(
    "command", ["abstract --stages keyword", "annotate", "compare", "train --stages direct -o run"]
)
def test_an_empty_corpus_is_refused_and_leaves_nothing(refusal, command):
    Path("empty.jsonl").touch()
    assert "holds no stories" in refusal(*command.split(), "empty.jsonl")
    assert os.listdir() == ["empty.jsonl"]  # noqa: PTH208


FAULTY = """import storyplan, typing
class Mine(storyplan.{kind}):
    name = "mine"
    layers: typing.ClassVar = {{"sentences"}}
    abilities: typing.ClassVar = {{"generate"}}
    abstract = entities = annotate = load = fill = lambda *_: ""
    {method} = {wrapper}(lambda *_: 1 / 0)
storyplan_components = storyplan.hookimpl(lambda: [Mine])
"""


@pytest.mark.parametrize(
    ("kind", "method", "command"),
    [
        ("Plan", "focus", "chain P --stages mine --run RUN"),
        ("Plan", "reads_prompt", "chain P --stages mine --run RUN"),
        ("Plan", "level_options", "train CORPUS --stages mine --limit 2 --run RUN -o run"),
        ("Plan", "hub_models", "download --stages mine --run RUN"),
        ("Plan", "statistics", "stats CORPUS --stages mine --limit 2"),
        ("Annotator", "fingerprint", "annotate CORPUS --layers sentences --annotator mine"),
        ("Backend", "load", "chain P --model mine:big"),
        ("EntityFiller", "serving", "fill ent0 --set coref.filler=mine"),
    ],
)
def test_a_plugin_that_raises_is_shown_its_line(refusal, run, corpus, kind, method, command):
    wrapper = "property" if method in ("focus", "reads_prompt") else ""
    Path("mine.py").write_text(FAULTY.format(kind=kind, method=method, wrapper=wrapper))
    arguments = [{"RUN": run, "CORPUS": corpus}.get(word, word) for word in command.split()]
    message = refusal(*arguments, "--plugin", "mine.py")
    assert "ZeroDivisionError" in message
    assert "mine.py, line 7" in message


@pytest.mark.parametrize("statement", ["1 / 0", "raise SystemExit"])
def test_a_plugin_that_fails_at_import_is_shown_its_line(refusal, statement):
    Path("mine.py").write_text(f"\n{statement}\n")
    assert "mine.py, line 2" in refusal("plugins", "--plugin", "mine.py")


def test_a_fault_of_storyplans_own_keeps_its_traceback(cli, corpus, monkeypatch):
    monkeypatch.setattr("storyplan.cli.stats.statistics", None)
    with pytest.raises(TypeError):
        cli("stats", corpus)


def launch(*arguments, **settings):
    return subprocess.run([sys.executable, ROOT / "cli.py", *map(str, arguments)], **settings)


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def test_a_closed_pipe_ends_the_command_quietly(corpus, closed_pipe):
    command = ["abstract", corpus, "--stages", "keyword"]
    result = launch(*command, stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (1, b"")


def test_a_closed_log_costs_no_work(corpus, closed_pipe):
    warned = ["--stages", "keyword", "--annotator", "idle", "--limit", 3]
    launch("abstract", corpus, *warned, "-o", "plans.jsonl", stderr=closed_pipe)
    assert len(Path("plans.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("command", "shown"),
    [("--help", b"Plan a story"), ("abstract tale.txt --stages keyword", b"The caf\xe9 ? sank.")],
)
def test_a_terminal_gets_what_it_can_show(command, shown):
    Path("tale.txt").write_text("The café 海 sank.", "utf-8")
    screen, terminal = os.openpty()
    latin = os.environ | {"PYTHONIOENCODING": "latin-1"}
    with open(screen, "rb", 0) as screen, open(terminal, "wb") as terminal:  # noqa: PTH123
        launch(*command.split(), stdout=terminal, env=latin, check=True)
        assert shown in screen.read(10_000)
