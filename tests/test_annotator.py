"""The shipped annotator, and the levels that it gives."""

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import AWKWARD, ROOT
from storyplan import Corpus, Plugins, Record, StoryplanError, abstract, annotate, restore
from storyplan_plugins.annotator import weights
from storyplan_plugins.annotator.network import Network

STORY = (
    "Mira Holt kept the lighthouse near Bergen. She gave her brother a brass key. "
    '"I lost it," Tomas said. He was ashamed.'
)
EVERY_PRONOUN = Plugins(settings={"coref.keep_pronouns": "none", "summary.method": "extractive"})


def fields(story, layers=("sentences", "tags", "entities", "frames", "clusters", "kept")):
    return next(annotate([Record(story=story)], layers)).fields()


def levels(name, stages):
    return next(abstract([AWKWARD[name]], stages, EVERY_PRONOUN)).levels


def assert_restores(records, stages):
    for record in abstract(records, stages, EVERY_PRONOUN):
        mentions = [mention.text for mention in record.mentions]
        assert restore(record.levels[record.stages[-1]], mentions) == record.story


def test_every_layer_of_a_plain_story():
    found = fields(STORY)

    def text(span):
        return STORY[slice(*span)]

    assert [(each["label"], text(each["span"])) for each in found["entities"]] == [
        ("PERSON", "Mira Holt"),
        ("GPE", "Bergen"),
        ("PERSON", "Tomas"),
    ]
    verbs = [each["lemma"] for each in found["tags"] if each["pos"] == "VERB"]
    assert verbs == ["keep", "give", "lose", "say"]
    gave = {each["role"]: text(each["span"]) for each in found["frames"][1]["args"]}
    assert gave == {"ARG0": "She", "ARG2": "her brother", "ARG1": "a brass key"}
    clusters = [list(map(text, cluster)) for cluster in found["clusters"]]
    assert ["Mira Holt", "She", "her"] in clusters
    assert any({"I", "Tomas", "He"} <= set(cluster) for cluster in clusters)
    assert text(found["kept"][0]).startswith("Mira Holt kept the lighthouse")


def test_the_encoder_runs_once_and_only_the_heads_that_are_needed(cache, monkeypatch):
    calls = []
    for name, part in weights.shipped_network().named_children():
        method = "predict" if hasattr(part, "predict") else "forward"
        real = getattr(part, method)

        def spy(*arguments, name=name, real=real):
            calls.append(name)
            return real(*arguments)

        monkeypatch.setattr(part, method, spy)
    fields("Ada rowed. She sang.", "tags,frames,entities")
    assert sorted(calls) == ["encoder", "mentions", "roles", "tagger"]


def test_a_cached_story_reads_as_a_fresh_one_whatever_came_first(cache, tmp_path, monkeypatch):
    for layer in ("kept", "clusters", "tags"):
        fields(STORY, layer)
    piecemeal, cached = fields(STORY), fields(STORY)
    monkeypatch.setenv("STORYPLAN_CACHE", str(tmp_path / "other"))
    assert piecemeal == cached == fields(STORY)


def test_the_components_work_in_any_spacy_pipeline():
    nlp = spacy.blank("en")
    for name in ("sentencizer", "storyplan_entities", "storyplan_frames"):
        nlp.add_pipe(name)
    first, second = nlp.pipe(["Tomas opened the door.", "Rain."])
    assert [span.label_ for span in first.spans["frames"]] == ["V", "ARG0", "ARG1"]
    assert ([each.text for each in first.ents], len(second.spans["frames"])) == (["Tomas"], 0)


def test_a_name_is_followed_across_thousands_of_words():
    between = "The miller came to the village, and he sold his flour to the baker. " * 200
    story = f"Mira Holt sailed away. {between}At last Mira came home."
    first = fields(story, "clusters")["clusters"][0]
    assert (first[0], first[-1]) == ([0, 9], [len(story) - 15, len(story) - 11])


def test_too_long_a_story_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(Network, "__getattr__", None)
    with pytest.raises(StoryplanError, match=r"story 7: It has 100,001 words .* are 100,000"):
        next(annotate([Record(id="7", story="word " * 100_001)]))


@pytest.mark.parametrize("entity", ["ner", "coref"])
def test_awkward_stories_are_restored(entity):
    assert_restores(AWKWARD.values(), f"srl,compression,summary,{entity}")


@pytest.mark.parametrize("entity", ["ner", "coref"])
def test_real_stories_are_restored(entity):
    folder = ROOT.parent / "shared/data/writingprompts"
    if not folder.is_dir():
        pytest.skip("WritingPrompts is not here")
    assert_restores(Corpus(folder).read("valid", 12), f"srl,compression,summary,{entity}")


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*" \n\t.\"'\\🙂\u200b-", "Ada", "she", " ran ", "ent0", "[SEP]"])))
def test_any_text_is_restored(pieces):
    assert_restores([Record(story="".join(pieces))], "srl,compression,summary,coref")


def test_sentences_with_no_verb_keep_their_lines():
    assert levels("no-verb", "srl") == {"srl": "-\n-\n-"}
    assert levels("one-word", "srl") == {"srl": "run"}


def test_a_copula_and_an_infinitive_have_frames():
    first, second = levels("copula", "srl")["srl"].split("\n")
    assert first.startswith("are | new boots | warm")
    assert second.endswith("; get | she | fresh bread")


def test_a_possessive_stays_outside_its_name():
    assert levels("possessive", "coref")["coref"] == (
        "ent0 walked into ent0 house. ent0's dog barked at ent0."
    )


def test_offsets_count_characters():
    story = AWKWARD["offsets"].story
    names = [story[slice(*each["span"])] for each in fields(story)["entities"]]
    assert names == ["Zoë", "José", "São Paulo"]


def test_dialogue_is_not_compressed():
    assert levels("dialogue-only", "compression") == {"compression": ""}


def test_another_script_gets_one_warning(caplog):
    list(annotate([AWKWARD["other-script"]] * 2 + [AWKWARD["offsets"]]))
    assert caplog.text.count("made for English") == 1
