"""Choosing annotators, caching their layers, and `storyplan annotate`."""

import json

import pytest
import spacy
import yaml

from helpers import DATA, write_corpus
from storyplan import Plugins, Record, Run, StoryplanError, Training, abstract, annotate, train

PLUGIN = """
import storyplan

calls = []


class Lengths(storyplan.Annotator):
    name = "lengths"
    layers = frozenset({"entities", "kept"})
    needs = ("sentences",)
    longest: int = 4

    def fingerprint(self):
        return storyplan.source_checksum(Lengths)

    def annotate(self, docs, layers):
        for doc in docs:
            calls.append(sorted(layers))
            firsts = [each[:1] for each in doc.sents if len(each[0]) <= self.longest]
            if "entities" in layers:
                doc.ents = [(doc.vocab.strings.add("PERSON"), e.start, e.end) for e in firsts]
            if "kept" in layers:
                storyplan.set_groups(doc, "kept", [[("", e.start, e.end) for e in firsts]])


@storyplan.hookimpl
def storyplan_components():
    return [Lengths]
"""
STORY = Record(id="a", story="Mira rowed out. Tomas waited in Oslo.")


@pytest.fixture
def plugin(tmp_path, cache):
    path = tmp_path / "lengths.py"
    path.write_text(PLUGIN)
    return path


def run_with(plugin, layers, record=STORY, **settings):
    """The fields, and the layers of each call that the plugin got."""
    plugins = Plugins([plugin], {f"lengths.{key}": value for key, value in settings.items()})
    (annotated,) = annotate([record], layers, plugins)
    return annotated.fields(), plugins.classes["lengths"].annotate.__globals__["calls"]


@pytest.fixture
def pipeline(tmp_path):
    """A spaCy pipeline on disk, with tokens of its own, that knows one name."""
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "waited in"}])
    nlp.add_pipe("merge_entities")
    nlp.to_disk(tmp_path / "pipeline")
    return str(tmp_path / "pipeline")


def test_each_layer_is_computed_when_first_asked_for_and_then_cached(plugin):
    first, calls = run_with(plugin, "entities")
    assert (first["entities"], calls) == ([{"label": "PERSON", "span": [0, 4]}], [["entities"]])
    both, calls = run_with(plugin, "entities,kept")
    assert (both, calls) == (first | {"kept": [[0, 4]]}, [["kept"]])
    assert run_with(plugin, "kept,entities") == (both, [])


def test_the_cache_is_never_stale(plugin):
    run_with(plugin, "kept")
    assert run_with(plugin, "kept", longest=5)[0]["kept"] == [[0, 4], [16, 21]]
    assert run_with(plugin, "kept", Record(story="Ada rowed."))[0]["kept"] == [[0, 3]]
    plugin.write_text(PLUGIN.replace("<= self.longest", "> self.longest"))
    assert run_with(plugin, "kept")[0]["kept"] == [[16, 21]]


def test_an_annotator_with_no_fingerprint_is_not_cached(plugin, cache):
    plugin.write_text(PLUGIN.replace("def fingerprint", "def unused"))
    run_with(plugin, "kept")
    assert not cache.exists()


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], bytes.swapcase])
def test_a_damaged_entry_is_computed_again(plugin, cache, damage):
    expected = run_with(plugin, "kept")
    (entry,) = (path for path in cache.rglob("*") if path.is_file())
    entry.write_bytes(damage(entry.read_bytes()))
    assert run_with(plugin, "kept") == expected


def test_a_cache_that_cannot_be_written_costs_one_warning(cache, caplog):
    cache.write_text("a file")
    assert len(list(annotate([STORY, Record(story="Go.")], "sentences"))) == 2
    assert caplog.text.count("no cache") == 1


def test_a_spacy_pipeline_sets_the_layers_it_has_and_no_others(pipeline):
    (annotated,) = annotate([STORY], "sentences,entities", Plugins(annotator=pipeline))
    assert annotated.fields()["entities"] == [{"label": "GPE", "span": [22, 31]}]
    assert annotated.fields()["sentences"] == [[0, 15], [16, 37]]


def test_an_annotator_that_is_missing_or_idle_is_reported(pipeline, caplog):
    with pytest.raises(StoryplanError, match="en_core_none is neither"):
        next(abstract([STORY], "ner", Plugins(annotator="en_core_none")))
    next(abstract([STORY], "starts", Plugins([DATA / "extras.py"], annotator=pipeline)))
    assert "does nothing" in caplog.text


def test_a_run_remembers_its_annotator(pipeline, base, tmp_path):
    plugins, training = Plugins(annotator=pipeline), Training(method="full", valid_stories=0)
    train([STORY], "ner", tmp_path / "run", model=base, plugins=plugins, training=training)
    assert Run.open(tmp_path / "run").manifest.annotator == pipeline


def test_the_command_writes_every_format(cli, tmp_path, pipeline):
    corpus = write_corpus(tmp_path / "corpus.jsonl", {"train": [STORY]})
    command = ["annotate", corpus, "--layers", "Entities", "--annotator", pipeline]
    expected = {"format": 1, "id": "train-a", "text": STORY.story}
    expected["entities"] = [{"label": "GPE", "span": [22, 31]}]
    for suffix, load in {"jsonl": json.loads, "json": json.loads, "yaml": yaml.safe_load}.items():
        cli(*command, "-o", tmp_path / f"out.{suffix}")
        assert load((tmp_path / f"out.{suffix}").read_text()) == expected
    assert cli(*command).stdout.endswith("[entities]\nGPE: waited in\n")
    assert "Did you mean 'frames'" in cli("annotate", corpus, "--layers", "frame", code=1).stderr
