import pytest

from storyplan.abstraction.paragraphs import ENCODER
from storyplan.models.base import DEFAULT_MODEL
from storyplan.run import Manifest
from storyplan_plugins import annotator, filler, summary

PLUGIN = """
from storyplan import Plan, hookimpl
from storyplan.component import HubModel

class Mine(Plan):
    name = "mine"

    def hub_models(self):
        return [HubModel("me/mine")]

    def abstract(self, story):
        return ""

@hookimpl
def storyplan_components():
    return [Mine]
"""


@pytest.fixture
def fetched(cli, tmp_path, monkeypatch):
    """The names that the command lists, with a hub whose models have only older weights."""

    def snapshot_download(name, revision, allow_patterns, ignore_patterns):
        if name == "no/model":
            raise OSError("404 Not Found.\nRequest ID: 1")
        (folder := tmp_path / name).mkdir(parents=True, exist_ok=True)
        if "pytorch_model*.bin" in allow_patterns and name != "no/weights":
            (folder / "pytorch_model.bin").touch()
        return str(folder)

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    return lambda *given: {line.split()[0] for line in cli("download", *given).stdout.splitlines()}


def test_every_plugin_declares_its_own_models(fetched, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    bundled = {
        DEFAULT_MODEL,
        ENCODER.name,
        annotator.ENCODER,
        filler.ENCODER,
        summary.DEFAULT_MODEL,
    }
    assert fetched("--plugin", tmp_path / "mine.py") >= bundled | {"me/mine"}


def test_only_what_is_asked_for_is_fetched(fetched, tmp_path):
    assert fetched("--stages", "keyword") == {DEFAULT_MODEL}
    assert fetched("--stages", "ner", "--model", "a/b") == {
        "a/b",
        annotator.ENCODER,
        filler.ENCODER,
    }
    assert fetched("--model", tmp_path) == set()
    options = {"summary": {"model": "c/d"}}
    Manifest(model="a/b", chains=["summary,fist"], options=options).write(tmp_path)
    assert fetched("--run", tmp_path) == {"a/b", "c/d", ENCODER.name}
    planned = fetched("--stages", "keyword", "--set", f"keyword.planner={tmp_path}")
    assert planned == {DEFAULT_MODEL, "a/b"}


@pytest.mark.parametrize("backend", ["psa", "plotmachines", "delimited"])
def test_a_back_end_gets_the_model_that_it_builds_on(fetched, tmp_path, backend):
    assert fetched("--model", backend) == {"openai-community/gpt2"}
    assert fetched("--model", f"{backend}:a/b") == {"a/b"}
    (tmp_path / "weights").mkdir()
    Manifest(model=backend, weights="weights").write(tmp_path)
    assert fetched("--run", tmp_path) == set()


@pytest.mark.parametrize(("name", "cause"), [("no/model", "404"), ("no/weights", "no weights")])
def test_a_model_that_is_not_there_is_explained(cli, fetched, name, cause):
    assert cause in cli("download", "--model", name, code=1).stderr
