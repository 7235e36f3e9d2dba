import json
import shutil
import subprocess
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import torch

from helpers import AWKWARD, DATA, toy_stories, write_corpus
from storyplan import Chain, Plugins, Run, StoryplanError, Words, Writer, lay_out
from storyplan.cli import main
from storyplan_plugins.conv import Conv
from storyplan_plugins.conv.fairseq.checkpoint import Checkpoint
from storyplan_plugins.conv.model import ConvModel
from storyplan_plugins.conv.stage import ConvEngine
from storyplan_plugins.conv.words import join

TEST = toy_stories(2, 2)


def lines(path):
    return [line.split() for line in path.read_text(encoding="utf-8").split("\n")[:-1]]


def test_the_export_has_a_pair_for_each_stage_and_loses_nothing(cli, tmp_path):
    corpus = write_corpus(tmp_path / "a.jsonl", {"train": AWKWARD.values(), "test": TEST})
    cli("fairseq", "export", corpus, "--stages", "keyword", "-o", tmp_path / "out")
    found = {str(path.relative_to(tmp_path / "out")) for path in tmp_path.glob("out/*/*")}
    assert found == {
        f"{level}/{split}.{side}"
        for level in ("keyword", "story")
        for split in ("train", "test")
        for side in ("source", "target")
    }
    prompts, plans, sources, stories = (
        lines(tmp_path / "out" / level / f"train.{side}")
        for level in ("keyword", "story")
        for side in ("source", "target")
    )
    assert list(map(join, stories)) == [each.story for each in AWKWARD.values()]
    assert sources == [[*a, "<keyword>", *b] for a, b in zip(prompts, plans, strict=True)]


def test_an_interleaved_chain_exports_a_pair_for_each_paragraph(cli, tmp_path):
    corpus = write_corpus(tmp_path / "a.jsonl", {"train": TEST[:1]})
    cli("fairseq", "export", corpus, "--stages", "fist", "-o", tmp_path / "out")
    *early, last = lines(tmp_path / "out/story/train.target")
    assert [words[-1] for words in early] == ["<s>"] * TEST[0].story.count("\n\n")
    assert "".join(map(join, [*(words[:-1] for words in early), last])) == TEST[0].story


class Touching:
    """Makes a file if it is unpickled without restriction."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda mark: {"model": Touching(mark)}, "could run code"),
        (lambda _: {"args": Namespace(arch="transformer")}, "is transformer. Only"),
        (lambda _: [torch.zeros(1)], "is unknown. Only"),
        (lambda _: {"args": Namespace(arch="fconv_self_att")}, "don't fit"),
        (
            lambda mark: {
                "args": Namespace(arch="fconv_self_att", pretrained=f"open('{mark}','w')")
            },
            "True or False",
        ),
    ],
)
def test_a_bad_checkpoint_is_refused_and_nothing_in_it_runs(cli, tmp_path, content, message):
    torch.save(content(tmp_path / "mark"), tmp_path / "a.pt")
    command = ["fairseq", "import", tmp_path / "a.pt", "--dictionaries", tmp_path]
    assert message in cli(*command, "-o", tmp_path / "run", code=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.pt"]


@pytest.fixture(scope="module")
def work(tmp_path_factory, legacy_python):
    """What real fairseq makes of our export."""
    folder = tmp_path_factory.mktemp("fairseq")
    splits = {
        "train": [*toy_stories(30), *AWKWARD.values()],
        "valid": toy_stories(2, 1),
        "test": TEST,
    }
    corpus = write_corpus(folder / "a.jsonl", splits)
    main(
        ["fairseq", "export", str(corpus), "--stages=direct", f"-o{folder}"], standalone_mode=False
    )
    steps = [legacy_python, DATA / "fairseq_steps.py", folder / "story", folder]
    done = subprocess.run(steps, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return folder


def imported(cli, work, checkpoint, output, *more, code=0):
    command = ["fairseq", "import", checkpoint, "--dictionaries", work / "bin", "-o", output]
    return cli(*command, *more, code=code)


@pytest.mark.legacy
@pytest.mark.parametrize("name", ["base", "plain", "fusion"])
def test_an_imported_model_gives_fairseqs_log_probabilities(cli, work, tmp_path, name):
    imported(cli, work, work / name / "checkpoint_last.pt", tmp_path)
    model = ConvModel(Conv(), Run.open(tmp_path).weights, "cpu")
    (stage,) = model.stages.values()
    engine, direct = ConvEngine(stage.network), Chain.parse("direct", Plugins())
    expected = json.loads((work / "chances.json").read_text())[name]
    for record, theirs in zip(TEST, expected, strict=True):
        layout, chances = lay_out(direct, record), np.array(theirs["chances"])
        encoded = stage.codec.encode(layout)
        assert encoded.tokens[encoded.head :] == theirs["target"]
        for place, row in enumerate(chances, encoded.head):
            logits = engine.step({0: (encoded.tokens[:place], encoded.roles[:place])})[0]
            np.testing.assert_allclose(logits - np.logaddexp.reduce(logits), row, atol=1e-4, rtol=0)
        ((*_, cost),) = model.score([layout])
        paid = -chances[range(len(chances)), theirs["target"]].sum()
        assert cost == (pytest.approx(paid, abs=1e-4), len(chances))
    assert Writer(tmp_path, words=Words(1, 20)).write("Tale 1 of the sea.", seed=0).story


@pytest.mark.legacy
def test_an_import_asks_for_what_it_lacks(cli, work, tmp_path):
    fusion, run = work / "fusion/checkpoint_last.pt", tmp_path / "run"
    saved = torch.load(fusion, weights_only=False)
    saved["cfg"]["model"].pretrained_checkpoint = "gone/checkpoint_last.pt"
    torch.save(saved, moved := tmp_path / "checkpoint_last.pt")
    assert "as --base" in imported(cli, work, moved, run, code=1).stderr
    plain = work / "plain/checkpoint_last.pt"
    assert "don't fit" in imported(cli, work, moved, run, "--base", plain, code=1).stderr
    shutil.copytree(work / "bin", tmp_path / "bin")
    (tmp_path / "bin/dict.target.txt").write_text("word 1\n")
    assert "makes 5 words" in imported(cli, tmp_path, fusion, run, code=1).stderr
    more = "--base", work / "base/checkpoint_last.pt", "--stages", "keyword", "--level", "keyword"
    imported(cli, work, moved, run, *more)
    assert Run.open(run).manifest.stages == ["planner"]
    assert "--overwrite" in imported(cli, work, fusion, run, code=1).stderr


@pytest.mark.legacy
def test_a_checkpoint_in_the_older_form_gives_the_same_run(cli, work, tmp_path, legacy_python):
    """Early releases saved no zip file, kept their options as `args`, and added meters."""
    script = (
        "import sys, torch; from fairseq.logging import meters; new = torch.load(sys.argv[1]);"
        "old = dict(args=new['cfg']['model'], model=new['model'], meter=meters.AverageMeter());"
        "torch.save(old, sys.argv[2], _use_new_zipfile_serialization=False)"
    )
    files = {"new": work / "base/checkpoint_last.pt", "old": tmp_path / "old.pt"}
    subprocess.run([legacy_python, "-c", script, *files.values()], check=True)
    with pytest.raises(StoryplanError, match="save it again") as refusal:
        Checkpoint.read(files["old"])
    advice = str(refusal.value).rpartition(": ")[2]
    script = f"import sys, torch; OLD = NEW = sys.argv[1]; {advice}"
    subprocess.run([legacy_python, "-c", script, files["old"]], check=True)
    for name, file in files.items():
        imported(cli, work, file, tmp_path / name)
    assert Run.open(tmp_path / "old").weights.name == Run.open(tmp_path / "new").weights.name
