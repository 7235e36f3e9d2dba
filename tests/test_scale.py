"""Commands in processes of their own: killed, on a cluster, and under a launcher."""

import os
import pickle
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import torch

from helpers import DATA, toy_stories, write_corpus
from storyplan import Plugins, Run, Training, annotate, read_records, train
from storyplan.training import checkpoint
from test_training import interrupt_at, weights

pytestmark = pytest.mark.skipif(os.name == "nt", reason="It needs SIGKILL.")

MORTAL = ["--plugin", DATA / "mortal.py"]
ABSTRACT = ["abstract", "stories.jsonl", "--stages", "opening", "--set", "opening.words=2", *MORTAL]
CHAIN = ["chain", "--prompts", "prompts.txt", "--stages", "direct", "--batch-size", 2, *MORTAL]
CHAIN += ["--set", "direct.realizer=dice"]
PROMPTS = ["same", "odd", "same", "same", "fatal", "same"]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stories = toy_stories(300)
    stories[10], stories[200] = (
        stories[10].replace(prompt="odd"),
        stories[1].replace(prompt="fatal"),
    )
    write_corpus(Path("stories.jsonl"), {"train": stories})
    Path("prompts.txt").write_text("\n".join(PROMPTS))


def python(*arguments, **options):
    return subprocess.Popen([sys.executable, *map(str, arguments)], **options)


def calls():
    return [line.split(" ", 1) for line in Path("calls").read_text().splitlines()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.parametrize("name", ["out.jsonl", "out.json"])
def test_a_killed_abstract_resumes_with_nothing_lost_or_repeated(cli, name):
    assert python("-m", "storyplan", *ABSTRACT, "-o", name, "--workers", 1).wait() == -9
    assert not Path(name).exists()
    assert "200 were done before" in cli(*ABSTRACT, "-o", name).stderr
    assert len(calls()) == 300 + 1
    assert [path.name for path in Path().glob("out*")] == [name]
    assert Path(name).read_text() == cli(*ABSTRACT, "--format", name[4:]).stdout


def test_a_killed_chain_takes_up_its_seed(cli):
    assert python("-m", "storyplan", *CHAIN, "-o", "out.jsonl").wait() == -9
    cli(*CHAIN, "-o", "out.jsonl")
    assert len(calls()) == len(PROMPTS) + 1
    records = list(read_records("out.jsonl"))
    assert len({record.story for record in records}) == len(PROMPTS)
    again = cli(*CHAIN, "--seed", records[0].seed, "--format", "jsonl")
    assert Path("out.jsonl").read_text() == again.stdout


def test_a_killed_command_leaves_no_warning_of_leaks(monkeypatch):
    monkeypatch.delenv("PYTHONWARNINGS", raising=False)
    # Loading a model makes such a lock, for a progress bar.
    Path("locks.py").write_text(
        "import multiprocessing, os\n"
        "lock = multiprocessing.get_context('spawn').Lock()\n"
        "os.kill(os.getpid(), 9)\n"
    )
    process = python("-m", "storyplan", "plugins", "--plugin", "locks.py", stderr=subprocess.PIPE)
    assert (process.communicate()[1], process.returncode) == (b"", -9)


def test_a_killed_worker_process_is_explained(cli):
    assert "fewer --workers" in cli(*ABSTRACT, "--workers", 2, code=1).stderr


def test_a_dask_cluster_gives_the_same_though_a_worker_is_killed(cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    address = f"tcp://127.0.0.1:{free_port()}"
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--host", "127.0.0.1", "--nthreads", 1, "--no-nanny"]
    with ExitStack() as stack:
        for command in (["scheduler", "--host", address], worker, worker):
            process = stack.enter_context(python("-m", "dask", *command, *local, cwd=elsewhere))
            stack.callback(process.kill)
        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        plans = cli(*ABSTRACT, "--scheduler", address)
        stories = cli(*CHAIN, "--seed", 1, "--scheduler", address)
    pids = [int(pid) for pid, prompt in calls() if prompt == "fatal"]
    assert len(set(pids)) == 2
    assert os.getpid() not in pids
    assert "Warning: An odd prompt." in plans.stderr
    assert plans.stdout == cli(*ABSTRACT).stdout
    assert stories.stdout == cli(*CHAIN, "--seed", 1).stdout


def test_a_missing_dask_is_explained(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    failure = cli(*ABSTRACT, "--scheduler", "tcp://127.0.0.1:1", code=1)
    assert "pip install 'storyplan[dask]'" in failure.stderr


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text(
        "from storyplan import abstract, write_records\n"
        "print('started')\n"
        "write_records(abstract('stories.jsonl', 'fist', limit=70, workers=2), 'out.yaml')\n"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "started\n"
    assert len(list(read_records("out.yaml"))) == 70


def test_annotations_can_come_back_from_a_worker():
    (story,) = annotate(toy_stories(1), "sentences", Plugins())
    assert pickle.loads(pickle.dumps(story)).fields() == story.fields()


def test_two_processes_resume_a_training_and_end_with_the_weights_of_one(base, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoint, "WORK_PER_SAVE", 0)
    # The last update has one story, so one process has nothing to do in it.
    training = Training(batch_size=3, precision="float32")
    stories = toy_stories(18)
    corpus = write_corpus(Path("few.jsonl"), {"train": stories[:13], "valid": stories[13:]})
    alone = train(corpus, "fist", "alone", model=base, training=training)
    with pytest.raises(KeyboardInterrupt):
        train(corpus, "fist", "team", model=base, training=training, progress=interrupt_at(2))
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2]
    launch += ["--main_process_ip", "127.0.0.1", "--main_process_port", free_port()]
    command = ["train", corpus, "--stages", "fist", "--model", base, "-o", "team"]
    command += ["--batch-size", 3, "--precision", "float32", "--device", "cpu"]
    process = python(*launch, "-m", "storyplan", *command, stderr=subprocess.PIPE, text=True)
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    assert errors.count("Resuming from update 2 of 5") == 1
    team = Run.open("team")
    torch.testing.assert_close(weights(team), weights(alone), rtol=0, atol=1e-5)
    losses = (run.manifest.results["validation_nats_per_token"] for run in (team, alone))
    assert next(losses) == pytest.approx(next(losses))
