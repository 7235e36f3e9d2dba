import pytest

from helpers import AWKWARD, toy_stories
from storyplan import Plugins, Record, StoryplanError, abstract, sentence_spans
from storyplan_plugins.summary import abstractive

MODEL = "google-t5/t5-small"
LONG = "\n\n".join(record.story for record in toy_stories(14))


def summary(story, stages="summary", **options):
    plugins = Plugins(settings={f"summary.{key}": value for key, value in options.items()})
    return next(abstract([Record(story=story)], stages, plugins)).levels["summary"]


def test_an_extractive_summary_takes_a_sentence_from_each_part():
    story = (
        "It rained. The keeper found a door in the sea wall. A gull stole somebody's lunch today. "
        '"Open the door in the sea wall, keeper!" Nothing much else happened that week. '
        "The door let the sea into the keeper's house."
    )
    assert summary(story, method="extractive", sentences=2) == (
        "The keeper found a door in the sea wall. The door let the sea into the keeper's house."
    )


@pytest.mark.parametrize("name", AWKWARD)
def test_every_awkward_story_has_a_short_summary(name):
    assert 0 < len(summary(AWKWARD[name].story, method="extractive").split()) <= 40


@pytest.mark.parametrize("story", [LONG, "and then we ran " * 400, "雨" * 10 + " 🙂 x" * 900])
def test_the_model_reads_all_of_a_story_longer_than_its_window(story):
    summariser = abstractive._load(MODEL, "cpu")
    parts = list(summariser.parts(story))
    assert len(parts) > 1
    assert "".join(parts) == story
    assert all(len(summariser._tokenizer(f"summarize: {part}").input_ids) <= 512 for part in parts)


def test_a_written_summary_is_cached_and_speaks_of_placeholders(cache, monkeypatch):
    story = toy_stories(2)[1].story * 2
    plain = summary(story, model=MODEL, beams=1)
    assert sentence_spans(plain)
    assert len(plain) < len(story) / 2
    monkeypatch.setattr(abstractive, "summarise", None)
    anonymous = summary(story, "summary,ner", model=MODEL, beams=1)
    assert "ent" in anonymous
    assert not {"Mira", "Tomas", "Ada", "Bram"} & set(anonymous.split())


def test_boilerplate_and_a_cut_off_sentence_are_dropped():
    written = "Mira found a key. For confidential support call the Samaritans. Mira then"
    assert abstractive._faithful(written, "At last Mira found the key.") == "Mira found a key."


def test_a_model_that_is_not_seq2seq_is_refused(base):
    with pytest.raises(StoryplanError, match="Can't load"):
        summary(LONG, model=base)
