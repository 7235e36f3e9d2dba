"""The levels of Fan et al., on stories whose layers are set in the test."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Span

from storyplan import (
    Decomposition,
    Plugins,
    Story,
    StoryplanError,
    sentence_spans,
    set_groups,
    set_sentences,
)

_POS = {"VB": "VERB", "NN": "NOUN", "IN": "ADP", "TO": "PART", "PR": "PRON", "JJ": "ADJ"}


def level(name, **options):
    settings = {f"{name}.{key}": value for key, value in options.items()}
    return Plugins(settings=settings).get(Decomposition, name)


def story_with(text, tags="", frames=(), clusters=(), names=(), kept=()):
    """Spans are given by their text; "her#1" is the second "her"."""
    story = Story(text)
    doc = story.doc

    def tokens(words):
        words, _, nth = words.partition("#")
        spans = ((a, b) for a in range(len(doc)) for b in range(a + 1, len(doc) + 1))
        return [span for span in spans if doc[slice(*span)].text == words][int(nth or 0)]

    set_sentences(doc, (start for start, _ in sentence_spans(text)))
    for token, tag in zip(doc, tags.split(), strict=bool(tags)):
        tag, _, pos = tag.partition(":")
        token.tag_ = tag
        token.pos_ = pos or ("PROPN" if tag == "NNP" else _POS.get(tag[:2], "X"))
    doc.ents = [Span(doc, *tokens(name), "PERSON") for name in names]
    set_groups(doc, "frames", ([(r, *tokens(w)) for r, w in each.items()] for each in frames))
    set_groups(doc, "clusters", ([("", *tokens(w)) for w in each] for each in clusters))
    set_groups(doc, "kept", [[("", *tokens(words)) for words in kept]])
    return story


def anonymised(story, name, **options):
    story.anonymise(level(name, **options).entities(story))
    return story


@pytest.fixture
def key():
    return story_with(
        "Silence. The key to the tower was not picked up by Ada. She wanted to say he left.",
        "NN . DT NN IN DT NN VBD:AUX RB VBN RP IN NNP . PRP VBD TO VB PRP VBD .",
        frames=[
            {"V": "was"},
            {
                "V": "picked",
                "ARG1": "The key to the tower",
                "ARGM-NEG": "not",
                "ARG0": "by Ada",
            },
            {"V": "wanted", "ARG0": "She", "ARG1": "to say he left"},
            {"V": "say", "ARG0": "She", "ARG1": "he left"},
            {"V": "left", "ARG0": "he"},
        ],
        clusters=[["Ada", "She"], ["he"]],
        names=["Ada"],
    )


def test_srl_puts_verbs_first_and_arguments_in_canonical_order(key):
    assert level("srl").abstract(key).split("\n") == [
        "-",
        "picked up not | by Ada | key",
        "wanted | she; say | she; left | he",
    ]


def test_srl_can_keep_auxiliaries_and_whole_arguments(key):
    plan = level("srl", auxiliaries=True, argument_words=0, negation=False).abstract(key)
    assert plan.split("\n")[1] == "was; picked up | by Ada | The key to the tower"


def test_srl_speaks_of_placeholders(key):
    assert level("srl", argument_words=2).abstract(anonymised(key, "coref")).split("\n")[1:] == [
        "picked up not | by ent0 | key",
        "wanted | ent0; say | ent0; left | he",
    ]


def test_a_storys_own_delimiters_do_not_split_a_frame():
    story = story_with("Type a; b|c.", "VB NN , NN .", [{"V": "Type", "ARG1": "a; b|c"}])
    assert level("srl", argument_words=0).abstract(story) == "type | a, b/c"


def test_a_typed_srl_plan_is_tidied_and_a_slip_is_named():
    assert level("srl").parse(" ran|Ada ;; hid |  | it |\n\n - \n") == "ran | Ada; hid | it\n-"
    with pytest.raises(StoryplanError, match=r"Line 2 .* start with its verb"):
        level("srl").parse("ran | Ada\n| Ada | key")


@given(st.text("ab -|;\n\t", max_size=40))
def test_a_repaired_srl_plan_parses_to_itself(text):
    repaired = level("srl").repair(text)
    assert level("srl").parse(repaired) == repaired


@pytest.fixture
def family():
    return story_with(
        "I saw Ada and Bram. Ada kissed her brother's wife, and they saw me. He met Cy and Ada.",
        clusters=[
            ["I", "me"],
            ["Ada", "Ada#1", "her"],
            ["Ada and Bram", "they"],
            ["Bram", "her brother", "He"],
            ["her brother's wife"],
        ],
        names=["Ada", "Bram", "Ada#1", "Cy", "Ada#2"],
    )


@pytest.mark.parametrize(
    ("pronouns", "expected"),
    [
        (
            "none",
            "ent0 saw ent1 and ent2. ent1 kissed ent1 brother's wife, and ent3 saw ent0.",
        ),
        ("Me, you", "I saw ent0 and ent1. ent0 kissed ent0 brother's wife, and they saw me."),
        ("all", "I saw ent0 and ent1. ent0 kissed ent1's wife, and they saw me."),
    ],
)
def test_coref_gives_a_cluster_one_placeholder(family, pronouns, expected):
    assert anonymised(family, "coref", keep_pronouns=pronouns).show().startswith(expected)


def test_a_name_outside_any_cluster_joins_its_namesakes_or_stands_alone(family):
    assert anonymised(family, "coref").show().endswith("ent1 met ent2 and ent0.")


def test_an_adverb_of_place_stays_as_text():
    story = story_with("I love Oslo and live there.", clusters=[["Oslo", "there"]], names=["Oslo"])
    assert anonymised(story, "coref").show() == "I love ent0 and live there."


def test_a_helping_verb_and_a_participle_before_its_noun_get_no_frame():
    story = story_with(
        "I had to polish the burnished, old lamp by the setting sun.",
        "PRP VBD TO VB DT:DET JJ ,:PUNCT JJ NN IN DT:DET VBG NN .",
        frames=[
            {"V": "had"},
            {"V": "polish", "ARG0": "I", "ARG1": "the burnished, old lamp"},
            {"V": "setting", "ARG1": "sun"},
        ],
    )
    story.doc[1].lemma_ = "have"
    assert level("srl").abstract(story) == "polish | I | burnished old lamp"


def test_ner_gives_identical_names_one_placeholder(family):
    assert anonymised(family, "ner").show() == (
        "I saw ent0 and ent1. ent0 kissed her brother's wife, and they saw me. "
        "He met ent2 and ent0."
    )


def test_a_word_that_is_no_pronoun_is_refused():
    with pytest.raises(StoryplanError, match="all, none or any of i,we"):
        level("coref", keep_pronouns="i,cat")


def test_compression_deletes_whole_words_and_leaves_dialogue_alone():
    story = story_with(
        'Old Ada, a well-known cook, can\'t swim at all. "Jump in now," he said. She met Old Ada.',
        kept=["Ada", "known cook", "ca", "swim", ".", "Jump", "She met Old"],
        names=["Old Ada", "Old Ada#1"],
    )
    assert level("compression").abstract(story) == "Ada well-known cook can't swim.\nShe met Old"
    assert level("compression", keep_dialogue=True).abstract(anonymised(story, "ner")) == (
        'ent0 well-known cook can\'t swim.\n"Jump in now," he said.\nShe met ent0'
    )


def test_a_retelling_uses_the_storys_placeholders():
    story = story_with(
        "Tom Reed met the old captain. He wept for an hour. He sailed away to ent0.",
        clusters=[["Tom Reed", "He"], ["the old captain", "He#1"]],
        names=["Tom Reed"],
    )
    summary = "The old captain left Reed, and he frowned. He sailed away to ent0. Tomorrow came."
    assert anonymised(story, "coref").retell(summary) == (
        r"ent1 left ent0, and ent0 frowned. ent1 sailed away to \ent0. Tomorrow came."
    )


def test_a_retelling_leaves_the_ordinary_words_of_a_name_alone():
    story = story_with("Will worked at The Times.", names=["Will", "The Times"])
    summary = "The door creaked, and it will rain on the Times."
    assert anonymised(story, "ner").retell(summary) == "The door creaked, and it will rain on ent1."


def test_a_name_does_not_join_the_mention_that_it_ends():
    story = story_with(
        "The king of France rode out. He was tired.",
        clusters=[["The king of France", "He"], ["France"]],
        names=["France"],
    )
    assert anonymised(story, "coref").show() == "The king of ent0 rode out. He was tired."


def test_a_long_run_of_marks_is_one_token():
    marks = "!" * 5000
    assert [each.text for each in Story(f"No{marks} {marks}no").doc] == ["No", marks, marks, "no"]
