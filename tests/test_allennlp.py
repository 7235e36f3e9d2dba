"""AllenNLP's archives as an annotator, and the environment that they run in."""

import json
import subprocess
import sys
from random import Random
from string import ascii_lowercase

import psutil
import pytest

from helpers import AWKWARD, ROOT, write_corpus
from storyplan import Plugins, Record, StoryplanError, annotate
from storyplan_plugins import legacy
from storyplan_plugins.allennlp import connection

PEOPLE = {"Mira": "She", "Ada": "She", "Tomas": "He", "Bram": "He"}
DEEDS, THINGS = ["opened", "carried", "painted", "buried"], ["door", "lantern", "barrel"]
STORY = Record(id="a", story="Mira opened the door.\n\nShe painted it.")

#: Gives every verb the words on each side of it, and joins each passage's first and last word.
WORKER = """
import json, os, sys

for line in sys.stdin:
    request = json.loads(line)
    if "Die" in line:
        os.kill(os.getpid(), 9)
    if request["task"] == "frames":
        spans = lambda at: [["ARG0", [at - 1] * 2], ["ARG2", [at] * 2], ["ARG0", [at + 1] * 2]]
        answer = [list(map(spans, verbs)) for verbs in request["verbs"]]
    else:
        answer = [[[[sum(map(len, each)) - 1] * 2, [0, 0]]] for each in request["passages"]]
    print(json.dumps({"answer": answer}), flush=True)
"""


def found(plugins, layer, record=STORY):
    """The words of each frame or cluster."""
    (annotated,) = annotate([record], layer, plugins)
    if layer == "frames":
        frames = annotated.story.frames
        return [[verb.text, *(f"{a.label_} {a.text}" for a in rest)] for verb, rest in frames]
    return [[mention.text for mention in cluster] for cluster in annotated.story.clusters]


def allennlp(**options):
    return Plugins(settings={f"allennlp.{k}": v for k, v in options.items()}, annotator="allennlp")


@pytest.fixture
def archive(tmp_path, monkeypatch, cache):
    """An empty archive, and an interpreter that has no AllenNLP."""
    monkeypatch.setenv(legacy.VARIABLE, sys.executable)
    (tmp_path / "model.tar.gz").touch()
    yield tmp_path / "model.tar.gz"
    connection._worker.cache_clear()


@pytest.fixture
def stand_in(archive, tmp_path, monkeypatch):
    (tmp_path / "stand_in.py").write_text(WORKER)
    monkeypatch.setattr(connection, "_SCRIPT", tmp_path / "stand_in.py")
    return archive


def test_answers_land_on_the_storys_tokens_with_each_role_once(stand_in):
    plugins = allennlp(srl=stand_in, coref=stand_in, passage_tokens=10)
    story = Record(story="Mira  opened the door.\n\nShe painted it. He could paint too.")
    frames = [["opened", "ARG0 Mira"], ["painted", "ARG0 She"], ["paint", "ARG0 could"]]
    assert found(plugins, "frames", story) == frames
    assert found(plugins, "clusters", story) == [["Mira", "."], ["He", "."]]


def test_an_archive_is_used_once_it_is_set_and_gives_only_its_own_layer(stand_in):
    plugins = Plugins(settings={"allennlp.coref": stand_in})
    (annotated,) = annotate([STORY], "frames,clusters", plugins)
    assert annotated.fields()["clusters"] == [[[0, 4], [37, 38]]]
    assert [each.text for each in annotated.story.frames[0].arguments] == ["Mira", "the door"]


def test_a_dead_worker_is_reported_and_replaced(stand_in):
    with pytest.raises(StoryplanError, match="killed by signal 9, perhaps for want of memory"):
        found(allennlp(coref=stand_in), "clusters", Record(story="Die now."))
    assert found(allennlp(coref=stand_in), "clusters") == [["Mira", "."]]


def test_a_changed_archive_is_not_answered_from_the_cache(stand_in, monkeypatch):
    expected = found(allennlp(coref=stand_in), "clusters")
    monkeypatch.setenv(legacy.VARIABLE, "/no/such/python")
    assert found(allennlp(coref=stand_in), "clusters") == expected
    stand_in.write_text("retrained")
    with pytest.raises(
        StoryplanError, match=f"no interpreter at /no/such/python.*{legacy.COMMAND}"
    ):
        found(allennlp(coref=stand_in), "clusters")


def test_mistakes_in_the_set_up_are_explained(archive):
    with pytest.raises(StoryplanError, match=r"No module named 'allennlp'.*legacy environment"):
        found(allennlp(srl=archive), "frames")
    with pytest.raises(StoryplanError, match=r"is no model\.tar\.gz"):
        allennlp(srl=archive.parent)
    with pytest.raises(StoryplanError, match="allennlp has nothing to run"):
        found(allennlp(), "frames")


def test_the_environment_is_never_built_over_other_files(tmp_path):
    (tmp_path / "requirements.txt").write_text("mine")
    with pytest.raises(StoryplanError, match="holds something else"):
        legacy.build(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def ontonotes(random):
    """A toy document. Its roles are the wrong way round, which no other annotator would give."""
    person, (first, second) = random.choice([*PEOPLE]), random.sample(DEEDS, 2)
    stop = (".", "*", "-")
    one = [(person, "(ARG1*)", "(0)"), (first, "(V*)", "-"), ("the", "(ARG0*", "(1")]
    one += [(random.choice(THINGS), "*)", "1)"), stop]
    two = [
        (PEOPLE[person], "(ARG1*)", "(0)"),
        (second, "(V*)", "-"),
        ("it", "(ARG0*)", "(1)"),
        stop,
    ]
    sentences = (
        "".join(
            f"toy 0 {at} {w} XX - - - - - * {role} {c}\n" for at, (w, role, c) in enumerate(each)
        )
        for each in (one, two)
    )
    return "#begin document (toy); part 000\n" + "\n".join(sentences) + "\n#end document\n"


@pytest.fixture(scope="module")
def archives(tmp_path_factory, legacy_python):
    folder, random = tmp_path_factory.mktemp("allennlp"), Random(0)
    words = [*PEOPLE, "she", "he", "it", "the", ".", *DEEDS, *THINGS, *ascii_lowercase]
    pieces = [f"[{each}]" for each in ("PAD", "UNK", "CLS", "SEP", "MASK")]
    pieces += [*map(str.lower, words), *(f"##{letter}" for letter in ascii_lowercase)]
    (vocabulary := folder / "vocab.txt").write_text("\n".join(pieces))
    (data := folder / "toy.gold_conll").write_text("".join(ontonotes(random) for _ in range(160)))
    command = [
        legacy_python,
        "-I",
        ROOT / "benchmarks/allennlp_archives.py",
        folder,
        vocabulary,
        data,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return {name: folder / name / "model.tar.gz" for name in ("srl", "coref")}


@pytest.mark.legacy
def test_real_archives_drive_abstract_through_one_worker(archives, cli, tmp_path, cache):
    other = Record(id="b", story="Bram carried the lantern. He buried it.")
    corpus = write_corpus(tmp_path / "two.jsonl", {"train": [STORY, other]})
    options = [f"--set=allennlp.{name}={path}" for name, path in archives.items()]
    command = ["abstract", corpus, "--stages", "srl,coref", "--annotator", "allennlp", *options]
    first, second = map(json.loads, cli(*command, "--format", "jsonl").stdout.splitlines())
    assert first["levels"] == {
        "srl": "opened | ent1 | ent0\npainted | ent1 | ent0",
        "coref": "ent0 opened ent1.\n\nent0 painted ent1.",
    }
    assert [each["text"] for each in second["mentions"]] == ["Bram", "the lantern", "He", "it"]
    commands = [" ".join(child.cmdline()) for child in psutil.Process().children()]
    assert sum("allennlp/worker.py" in each for each in commands) == 1


@pytest.mark.legacy
def test_real_archives_take_awkward_stories_and_sentences_too_long_for_bert(archives, cache):
    long = Record(id="long", story="Mira " + "extraordinarily " * 60 + "opened the door.")
    stories = [*(each for name, each in AWKWARD.items() if name != "no-sentence-end"), long]
    done = list(annotate(stories, "frames,clusters", allennlp(**archives)))
    assert [each.id for each in done] == [each.id for each in stories]
    assert "opened" in [frame.verb.text for frame in done[-1].story.frames]


@pytest.mark.legacy
def test_a_wrong_or_damaged_archive_is_explained(archives, tmp_path, cache):
    with pytest.raises(StoryplanError, match="CoreferenceResolver, not a model of semantic roles"):
        found(allennlp(srl=archives["coref"]), "frames")
    (tmp_path / "cut.tar.gz").write_bytes(archives["coref"].read_bytes()[:5000])
    with pytest.raises(StoryplanError, match=r"can't get clusters from .*cut\.tar\.gz"):
        found(allennlp(coref=tmp_path / "cut.tar.gz"), "clusters")
