import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tqdm import tqdm

from helpers import DATA, tiny_model
from storyplan import Plugins, Record, StoryplanError, Words, Writer, lay_out
from storyplan.models.decoding import Decoder
from storyplan.models.huggingface import HuggingFaceModel

OUTLINE = (DATA / "outline.txt").read_text()
PROMPT = "Tale 7 of the sea."


@pytest.fixture(scope="module")
def writer(run):
    return Writer(run)


def edited(record, **levels):
    return record.replace(levels=record.levels | levels)


def test_a_trained_model_writes_in_the_corpus_form(writer):
    record = writer.write(PROMPT, "fist", seed=1)
    assert len(record.levels["fist"].split("\n")) == len(record.breaks) + 1
    assert re.match(r"(Mira|Tomas|Ada|Bram) \w+ed the \w+ \w+ in the \w+\.", record.story)


def test_generation_reads_the_layout_that_training_does(run, extras, monkeypatch):
    requests, generate = [], Decoder.generate
    monkeypatch.setattr(
        Decoder, "generate", lambda self, new: requests.extend(new) or generate(self, new)
    )
    writer = Writer(run, plugins=extras(), words=Words(40, 90))
    record = writer.write(PROMPT, "keyword,sizes,fist,names", seed=0)
    *context, last = lay_out(writer.chain(record.stages), record)
    assert list(requests[-1].context) == context
    assert requests[-1].blank == replace(last, text="", end=requests[-1].blank.end)


def test_a_story_depends_on_its_seed_and_not_on_its_batch(writer):
    drafts = [writer.draft(f"Tale {n % 4} of the sea.", "fist") for n in range(5)]
    together = [record.story for record in writer.complete(drafts, seed=3, batch_size=3)]
    assert together == [record.story for record in writer.complete(drafts, seed=3, batch_size=1)]
    assert together[2] == writer.write(drafts[2].prompt, "fist", seed=3).story
    assert together[2] != writer.write(drafts[2].prompt, "fist", seed=4).story
    assert len(set(together)) == 5


@pytest.mark.parametrize("stages", ["direct", "fist"])
@pytest.mark.parametrize("words", [Words(10, 20), Words(150, 165)])
def test_the_length_is_in_range_and_ends_on_a_sentence(run, stages, words):
    writer = Writer(run, words=words)
    for record in writer.complete([writer.draft(PROMPT, stages)] * 3, seed=0):
        assert words.least <= len(record.story.split()) <= words.most
        assert record.story.endswith(".")


def test_what_is_streamed_is_the_story(run):
    shown = {}

    def listen(segment):
        key = segment.level, segment.paragraph
        assert segment.text.startswith(shown.get(key, ""))
        shown[key] = segment.text

    record = Writer(run, words=Words(70, 75)).write(PROMPT, "fist", seed=0, listener=listen)
    assert "\n\n".join(text for key, text in shown.items() if key[0] == "story") == record.story


def test_every_event_becomes_a_paragraph_past_the_context(tmp_path):
    folder = tiny_model(tmp_path, "gpt2", context=128)
    writer = Writer(model=folder, words=Words(24, 60))
    record = writer.write("", "fist", outline=OUTLINE, seed=0)
    events, typed = record.levels["fist"].split("\n"), OUTLINE.splitlines()
    assert len(events) == len(record.breaks) + 1 == 12
    assert events[3] != "?"
    assert events[:3] + events[4:] == typed[:3] + typed[4:]
    layout = lay_out(writer.chain("fist"), record)
    assert all(segment.text.strip() for segment in layout if segment.prose)
    assert len(HuggingFaceModel(folder).codec.encode(layout).tokens) > 3 * 128
    with pytest.raises(StoryplanError, match="too little of the model's 128"):
        writer.write("A very long prompt. " * 30, "direct")


def test_drafts_that_can_be_read_only_once_are_all_written(writer):
    drafts = tqdm((writer.draft(PROMPT, "keyword") for _ in range(2)), disable=True)
    assert len(list(writer.complete(drafts, stop_after="keyword"))) == 2


def test_a_plan_that_grows_with_its_story_is_scaled_to_the_words(base):
    writer = Writer(model=base, words=Words(10, 20))
    plan = writer.write(PROMPT, "compression", stop_after="compression", seed=0).levels
    assert 1 <= len(plan["compression"].split()) <= 6


def test_outlines_may_be_numbered_or_bulleted(writer):
    record = writer.write(
        outline="# Title\n1. brass\xa0key;torn map\r\n\r\n- salt barrel\r\n", stop_after="fist"
    )
    assert (record.levels, record.story) == ({"fist": "brass key; torn map\nsalt barrel"}, None)


@pytest.mark.parametrize(("stages", "level"), [("keyword,fist", "keyword"), ("keyword", "keyword")])
def test_stopping_and_going_on_gives_the_same_story(writer, stages, level):
    plan = writer.write(PROMPT, stages, stop_after=level, seed=5)
    assert (list(plan.levels), plan.story) == ([level], None)
    assert next(writer.complete([plan], seed=5)) == writer.write(PROMPT, stages, seed=5)


def test_levels_are_kept_unless_an_edit_made_them_stale(writer, caplog):
    first = writer.write(PROMPT, "keyword,fist", seed=1)
    (again,) = writer.complete([edited(first, keyword=first.levels["keyword"] + " \n")], seed=2)
    assert again.levels == first.levels
    assert again.story != first.story
    assert "anew" not in caplog.text

    (stale,) = writer.complete([edited(first, keyword="torn map")], seed=2)
    assert stale.levels["keyword"] == "torn map"
    assert stale.levels["fist"] != first.levels["fist"]
    assert "Writing fist anew, because keyword was edited" in caplog.text

    (removed,) = writer.complete([first.replace(levels={"fist": first.levels["fist"]})], seed=2)
    assert removed.levels == writer.write(PROMPT, "keyword,fist", seed=2).levels

    (both,) = writer.complete([edited(first, keyword="torn map", fist="old ledger\n")], seed=2)
    assert both.levels == {"keyword": "torn map", "fist": "old ledger"}


def test_an_entity_level_is_filled(run, extras):
    draft = Record(stages=["names"], levels={"names": r"ent0 met ent1 and typed \ent0."})
    (record,) = Writer(run, plugins=extras()).complete([draft])
    assert record.story == "Person0 met Person1 and typed ent0."
    assert [mention.entity for mention in record.mentions] == ["ent0", "ent1"]


def test_a_kept_entity_level_keeps_its_paragraphs(run, extras):
    writer = Writer(run, plugins=extras(), words=Words(60, 90))
    job = {"stages": "fist,names", "outline": "brass key\ntorn map", "seed": 0}
    plan = writer.write(PROMPT, **job, stop_after="names")
    assert plan.breaks
    assert next(writer.complete([plan], seed=0)) == writer.write(PROMPT, **job)
    assert list(writer.write(PROMPT, "fist,names", stop_after="fist").levels) == ["fist"]


def test_a_level_outside_levels_is_refused(writer):
    with pytest.raises(StoryplanError, match="belongs under `levels`"):
        writer.complete([Record(stages=["keyword"], keyword="torn map")])


def test_a_cut_in_mid_sentence_is_reported(run, caplog):
    assert len(Writer(run, words=Words(2, 3)).write(PROMPT, "direct").story.split()) == 3
    assert "No sentence ended within 3 words" in caplog.text


def test_stages_can_be_replaced(run, extras):
    plugins = extras(keyword__planner="shout", fist__realizer="recite")
    record = Writer(run, plugins=plugins).write("red door", "keyword,fist", seed=0)
    assert record.levels["fist"]
    assert record.story == f"RED DOOR / {record.levels['fist']}".strip()


def test_an_untrained_chain_or_option_is_flagged(run, caplog):
    writer = Writer(run, plugins=Plugins(settings={"keyword.phrases": 2}))
    plan = writer.write(PROMPT, "keyword,fist", stop_after="keyword")
    assert plan.levels["keyword"].count(";") <= 1
    assert "not trained on keyword,fist" in caplog.text
    assert "trained with keyword.phrases=10" in caplog.text


@given(st.integers(12, 5000), st.integers(0, 500), st.integers(1, 12), st.randoms())
def test_paragraph_shares_add_up_to_the_range(least, slack, paragraphs, random):
    words, written = Words.parse(f"{least}:{least + slack}"), 0
    for left in range(paragraphs, 0, -1):
        written += random.randint(*words.share(written, left))
    assert least <= written <= least + slack


@pytest.mark.parametrize("text", ["200", "a:b", "9:3", ":", "-1:5", "0:0"])
def test_a_bad_range_is_refused(text):
    with pytest.raises(StoryplanError, match="MIN:MAX"):
        Words.parse(text)
