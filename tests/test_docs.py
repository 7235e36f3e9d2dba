"""The docs, followed page by page with tiny models and stories."""

import re
import runpy
import shlex
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import click
import pytest
from markdown_it import MarkdownIt

from helpers import ROOT, toy_stories, write_corpus
from storyplan import Chain, Metric, Plugins, Record, Run, StoryplanError
from storyplan.cli import main
from storyplan.models.base import DEFAULT_MODEL

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CARDS = sorted([*ROOT.glob("storyplan/**/*.md"), *ROOT.glob("plugins/**/README.md")])
ONLY_PARSED = {
    # These need a server, a cluster, the network, or files that another program makes.
    *("--base-url", "--scheduler", "download", "--annotator", "import", "--votes"),
    # This starts a process that loads torch, and test_authoring.py runs it.
    "check",
}
#: For the commands that take them, and for those that give them. Of two values, the last counts.
ADDED = {"--limit": 2, "--words": "20:30", "--seed": 0}
LOWERED = {"--epochs": 1, "--train-stories": 2, "--seeds": 2, "--redo": 1}
INSTRUCT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SMALL_CONV = ["embedding=8", "encoder=8", "decoder=8", "min_count=1"]


def name(page):
    return str(page.relative_to(ROOT))


def tokens(page):
    return MarkdownIt("js-default").parse(page.read_text(encoding="utf-8"))


def blocks(page, *languages):
    return [
        each.content for each in tokens(page) if each.type == "fence" and each.info in languages
    ]


def commands(page):
    """The arguments of each `storyplan` command. test_docs_plugins.py runs the console blocks."""
    text = "\n".join(blocks(page, "", "bash", "sh")).replace("\\\n", " ")
    for line in re.findall(r"(?:^|&& |-m )storyplan (.*)", text, re.M):
        # A lone quote closes a `bash -c`.
        yield shlex.split(line.removesuffix("'" * (line.count("'") % 2)), comments=True)


def parsed(arguments):
    """The innermost command's context, once its chains, options and metrics are found to exist."""
    command = main
    while arguments and arguments[0] in getattr(command, "commands", ()):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    given = (context := command.make_context("storyplan", list(arguments))).params
    if isinstance(command, click.Group) and arguments and not arguments[0].startswith("-"):
        raise click.UsageError(f"There is no command {arguments[0]}.")
    settings = dict(each.split("=", 1) for each in given.get("settings", ()))
    plugins = Plugins(given.get("plugin", ()), settings)
    for stages in filter(None, [given.get("stages"), *given.get("chains", ())]):
        Chain.parse(stages, plugins)
    for metric in filter(None, (given.get("metrics") or "").split(",")):
        plugins.get(Metric, metric)
    return context


@pytest.fixture
def desk(tmp_path, monkeypatch, run, gpt2):
    """A folder with the files that the docs speak of, where every model is a tiny one."""
    monkeypatch.chdir(tmp_path)
    crowd = "Ada met Tom, Ben, Eve, Ian, Joe, Kate, Leo, Mary, Ned, Rose and Sam."
    stories = [*toy_stories(7), Record(prompt="A crowd.", story=crowd)]
    splits = {"train": stories[:4], "valid": stories[4:6], "test": stories[6:]}
    for file in ("stories.jsonl", "theirs.jsonl"):
        write_corpus(tmp_path / file, splits)
    files = {"outline.txt": "brass key\n?", "prompts.txt": "A key.\nA map.", "cast.txt": "Ada"}
    files |= {"story.txt": "ent0 hid.", "tales.csv": "tale,split\nIt rained.,test"}
    for file, text in files.items():
        Path(file).write_text(text)

    # An untrained model would write on to every limit.
    tiny = dict.fromkeys([DEFAULT_MODEL, INSTRUCT_MODEL], str(Run.open(run).weights))
    choose = Run.choose

    def choose_tiny(folder, model):
        if (backend := str(model).partition(":")[0]) in ("delimited", "psa", "plotmachines"):
            model = f"{backend}:{gpt2}"
        return choose(folder or (None if model else run), tiny.get(model, model))

    monkeypatch.setattr(Run, "choose", choose_tiny)


def with_stand_ins(arguments):
    """A plugin from `plugins new` is loaded as if it had been installed."""
    corpora = {"CORPUS", "WRITINGPROMPTS"}
    arguments = ["stories.jsonl" if each in corpora else each for each in arguments]
    if "new" not in arguments:
        arguments += [f"--plugin={each}" for each in Path().glob("storyplan-*/storyplan_*.py")]
    return arguments


def shrunk(arguments, context):
    taken = {flag for option in context.command.params for flag in option.opts}
    more = [f"{flag}={value}" for flag, value in ADDED.items() if flag in taken]
    more += [f"{flag}={value}" for flag, value in LOWERED.items() if flag in arguments]
    if arguments[0] == "train" and {"conv", "fan2019"} & set(arguments):
        more += [f"--set=conv.{each}" for each in SMALL_CONV]
    return arguments + more


@pytest.mark.parametrize("page", [each for each in PAGES if any(commands(each))], ids=name)
def test_a_pages_commands_work_in_their_order(page, desk, cli):
    plugin = blocks(ROOT / "docs/plugins.md", "python")[0]
    called = "openings" if page.stem == "plugins" else "mine"
    Path("mine.py").write_text(plugin.replace("openings", called))
    unmade = set()
    for arguments in map(with_stand_ins, commands(page)):
        # The results' commands take their own corpora and runs.
        if page.stem == "results" or (ONLY_PARSED | unmade) & set(arguments):
            for file in re.findall(r"[\w-]+\.(?:pt|json|tar\.gz|txt)\b", " ".join(arguments)):
                Path(file).touch()
            unmade.add(str(parsed(arguments).params.get("output")))
        else:
            context = parsed(arguments)
            printed = cli(*shrunk(arguments, context), input="\n" * 20).stdout
            output = context.params.get("output")
            assert output.exists() if output else printed


@pytest.mark.parametrize(
    "mistake", ["chain --stage fist", "chain --stages fits", "fill - --set a.b=1", "plugins add"]
)
def test_a_mistake_in_the_docs_would_be_found(mistake):
    with pytest.raises((click.UsageError, StoryplanError)):
        parsed(mistake.split())


PROGRAMS = [
    pytest.param(code, id=name(page))
    for page in PAGES
    for code in blocks(page, "python")
    # The others are parts of plugins, or start processes as test_scale.py does.
    if code.startswith(("from storyplan", "import spacy")) and "workers=" not in code
]


@pytest.mark.parametrize("code", PROGRAMS)
def test_a_program_prints_or_writes_its_result(code, desk, capsys):
    before = set(Path().iterdir())
    exec(code, {})
    assert capsys.readouterr().out or set(Path().iterdir()) > before


def anchors(page):
    found = tokens(page)
    titles = (b.content for a, b in pairwise(found) if a.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, *CARDS, ROOT / "CHANGELOG.md"], ids=name)
def test_links_lead_to_a_file_and_its_heading(page):
    parts = (part for each in tokens(page) for part in each.children or ())
    links = (
        urlsplit(url) for part in parts if (url := part.attrGet("href") or part.attrGet("src"))
    )
    for link in (each for each in links if not each.scheme):
        target = page.parent / (link.path or page.name)
        assert target.exists(), link.geturl()
        assert not link.fragment or link.fragment in anchors(target), link.geturl()


def test_the_command_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs/commands.py"))
    assert script["PAGE"].read_text("utf-8") == script["reference"](), "Run python docs/commands.py"
