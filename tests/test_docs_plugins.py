"""The components that docs/plugins.md shows, run by the commands that it shows."""

import json
import re
import shlex
from textwrap import indent

import pytest

from helpers import ROOT
from storyplan import Plan, Plugins, Target

MANUAL = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```console\n\$ storyplan (.*)\n(.*)\n", MANUAL)


def code(text):
    return re.findall(r"```python\n(.*?)```", text, re.S)


@pytest.fixture
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    start, end, *classes = code(MANUAL.partition("## Other components")[2])
    (tmp_path / "parts.py").write_text("\n".join([start, *classes, end]))
    (tmp_path / "text.txt").write_text(re.search(r"With `(.*)` in `text.txt`", MANUAL)[1])


@pytest.mark.parametrize(("command", "shown"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_a_command_prints_what_the_manual_shows(cli, parts, command, shown):
    assert " ".join(shown.split()) in " ".join(cli(*shlex.split(command)).stdout.split())


def test_the_manuals_metrics_count_what_they_say(cli, parts, tmp_path):
    (tmp_path / "one.jsonl").write_text(json.dumps({"prompt": '"Go."', "story": '"Bell," he said'}))
    command = "compare one.jsonl --split all --plugin parts.py --model parrot --stages keyword"
    printed = cli(*command.split(), "--metrics", "doubt,dialogue", "--format", "json").stdout
    keyword, human = (row["metrics"] for row in json.loads(printed)["rows"])
    assert keyword["plan_nats"]["value"] == pytest.approx(len("bell; said.") * 5.549, rel=1e-4)
    assert human["dialogue_pct"]["value"] == pytest.approx(100 * 7 / 15)


def test_the_manuals_plan_is_short_and_declares_its_targets(tmp_path):
    plan, targets, *_ = code(MANUAL)
    assert len(plan.splitlines()) <= 20
    hook = "@storyplan.hookimpl"
    (tmp_path / "mine.py").write_text(plan.replace(hook, indent(targets, "    ") + hook))
    openings = Plugins([tmp_path / "mine.py"]).get(Plan, "openings")
    assert openings.targets("It was late\nShe ran") == [Target("It was late"), Target("She ran")]
