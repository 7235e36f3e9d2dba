"""`plugins new` and `plugins check`."""

import runpy
import tomllib

import pytest

import storyplan
from helpers import DATA
from storyplan import Plugins, StoryplanError, check, new_plugin


def broken(verdict):
    return [clause for clause, faults in verdict.faults.items() if faults]


@pytest.mark.parametrize(
    ("name", "clause"),
    [
        ("unordered", "is deterministic"),
        ("fragile", "survives awkward stories"),
        ("telling", "keeps to placeholders"),
        ("unreadable", "parses its own output"),
        ("strict", "repairs what a model writes"),
        ("lossy", "restores the story"),
    ],
)
def test_each_clause_can_fail_alone(name, clause):
    assert broken(check(name, Plugins([DATA / "faulty.py"]))) == [clause]


def test_a_sound_plan_passes(cli):
    assert "ok   is deterministic" in cli("plugins", "check", "keyword").stdout


def test_a_heavy_import_is_found(tmp_path, cli):
    file = new_plugin("mine", "interleaved", tmp_path) / "storyplan_mine.py"
    file.write_text(file.read_text() + "import scipy\n")
    report = cli("plugins", "check", "mine", "--plugin", file, code=1).stdout
    assert "FAIL imports lightly\n       Import scipy" in report
    assert report.count("FAIL") == 1


@pytest.mark.parametrize("kind", ["plan", "interleaved", "entity"])
def test_a_new_plugins_level_is_what_its_test_expects(kind, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("plugins", "new", "my-idea", "--kind", kind)
    folder = tmp_path / "storyplan-my-idea"
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    module = project["entry-points"]["storyplan"]["my-idea"]
    plugins, abstract = Plugins([folder / f"{module}.py"]), storyplan.abstract
    monkeypatch.setattr(storyplan, "abstract", lambda *arguments: abstract(*arguments, plugins))
    runpy.run_path(str(folder / "tests" / f"test_{module}.py"))["test_the_level"]()


@pytest.mark.parametrize("name", ["fist", "story", "My Plan", "../up", "plan-", "plugins"])
def test_a_name_that_would_not_work_is_refused(name, tmp_path):
    with pytest.raises(StoryplanError, match="Choose"):
        new_plugin(name, folder=tmp_path)
    assert not any(tmp_path.iterdir())


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "README.md").write_text("Mine.")
    with pytest.raises(StoryplanError, match="not empty"):
        new_plugin("mine", folder=tmp_path)
    assert (tmp_path / "README.md").read_text() == "Mine."
