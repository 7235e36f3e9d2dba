import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import tiny_tokenizer
from storyplan import Plugins, Request, Sampling, Segment, Target, Words, Writer, find_target
from storyplan.chain import Chain
from storyplan.generation.guiding import paragraph_targets
from storyplan.inflection import bases, forms
from storyplan.models.decoding import Decoder
from storyplan.models.guidance.agenda import Agenda
from storyplan.models.tokens import Codec

CODEC = Codec(tiny_tokenizer())


class Stories:
    """An engine that knows a few whole stories, each with its log-probability."""

    def __init__(self, stories):
        tokens = (CODEC.encode_text(text) for text in stories)
        self.stories = [
            ([*each, CODEC.stop], weight)
            for each, weight in zip(tokens, stories.values(), strict=True)
        ]
        self.start, self.steps = None, 0

    def step(self, rows):
        self.steps += 1
        assert self.steps < 2000, "The decoder goes round in circles."
        ((tokens, _),) = rows.values()
        self.start = self.start or len(tokens)
        written, logits = tokens[self.start :], np.full((1, 420), -40, np.float32)
        logits[0, CODEC.stop] = -30
        for story, weight in self.stories:
            if story[: len(written)] == written:
                token = story[len(written)]
                logits[0, token] = max(logits[0, token], weight)
        return logits

    def read(self, tokens, count):
        return None


def written(stories, *targets, role="phrase"):
    sampling = Sampling(temperature=0, loop_penalty=0)
    blank = Segment("story", prose=True)
    return answer(
        stories,
        Request(0, [], blank, sampling, "", 12, targets=[Target(each, role) for each in targets]),
    )


def answer(stories, request):
    return Decoder(Stories(stories), CODEC, 999).generate([request])[request].text


def test_a_phrase_goes_where_it_is_plausible_though_not_likeliest():
    stories = {"Mira opened the torn map.": 0, "Mira opened the brass key.": -2}
    assert written(stories) == "Mira opened the torn map."
    assert written(stories, "brass key") == "Mira opened the brass key."


def test_capitals_and_inflection_are_the_models_choice():
    stories = {"Ada opened the map.": 0, "Mira carried the map.": -1, "Ada buried the map.": -0.5}
    assert written(stories, "mira") == "Mira carried the map."
    stories = {"Ada opened the map.": 0, "Ada painted the map.": -0.5}
    assert written(stories, "paint") == "Ada painted the map."


def test_a_phrase_that_starts_well_and_fits_badly_is_taken_back():
    stories = {"Mira opened the torn map.": 0, "Mira opened the brass bell.": -1}
    assert written(stories, "brass key").startswith("Mira opened the torn map.")


def test_a_model_that_only_adds_a_space_and_ends_again_gets_its_way():
    assert written({"Ada hid. ": 0}, "chapel") == "Ada hid."


def test_the_text_goes_on_past_an_ending_until_its_phrases_are_in():
    stories = {"Ada hid.": 0, "Ada hid. Mira opened the chapel.": -9}
    assert written(stories) == "Ada hid."
    assert written(stories, "chapel") == "Ada hid. Mira opened the chapel."


def test_a_planned_verb_opens_no_sentence():
    stories = {"Ada hid. opened it.": 0, "Ada hid. Mira opened it.": -3}
    assert written(stories, "opened") == "Ada hid. opened it."
    assert written(stories, "opened", role="verb") == "Ada hid. Mira opened it."
    stories = {"Ada hid. Took it.": 0, "Ada hid. Mira took it.": -3}
    assert written(stories, "took", role="verb") == "Ada hid. Mira took it."


def test_a_planned_verb_may_follow_speech():
    stories = {'"Ada!" carried Mira.': 0, '"Ada!" Mira carried it.': -3}
    assert written(stories, "carried", role="verb") == '"Ada!" carried Mira.'


def test_a_plan_leans_to_the_words_of_its_prompt_that_it_has_not_used():
    def planned(guidance=1, **levels):
        context = [Segment(*each) for each in levels.items()]
        sampling = Sampling(temperature=0, loop_penalty=0, guidance=guidance)
        request = Request(0, context, Segment("fist"), sampling, "", 12, one_line=True)
        return answer({" torn map": 0, " brass key": -2}, request)

    assert planned(prompt="Of Brass.") == "brass key"
    assert planned(prompt="Of salt.") == planned(0, prompt="Of Brass.") == "torn map"
    assert planned(prompt="Of Brass.", fist="brass bell") == "torn map"


def agenda_for(targets, words):
    blank = Segment("story", prose=True)
    return Agenda(Request(0, [], blank, Sampling(), "", words, 1, targets=targets))


def offered(agenda):
    return [offer.target.text for offer in agenda.offers()]


def test_verbs_come_one_at_a_time_and_take_their_frames_along():
    roles = {"Mira": "argument", "ran": "verb", "home": "argument", "hid": "verb"}
    agenda = agenda_for([Target(*each) for each in roles.items()], 100)
    assert offered(agenda) == ["Mira", "ran", "home"]
    agenda.read("She runs")
    assert offered(agenda) == ["home", "hid"]
    agenda.read("She runs and hides.")
    assert offered(agenda) == []
    assert not agenda.refuses_end()


def test_the_start_of_a_longer_word_is_not_the_target():
    agenda = agenda_for([Target("key")], 100)
    for text, waiting in [("A key", []), ("A keyboard", ["key"]), ("A keyboard key", [])]:
        agenda.read(text)
        assert offered(agenda) == waiting
    agenda.read("A keyboard keys.")
    assert offered(agenda) == []


def test_an_ending_is_not_refused_for_ever():
    agenda = agenda_for([Target("salt")], 1000)
    assert agenda.refuses_end()
    agenda.read("word " * 100)
    assert not agenda.refuses_end()


def test_a_typed_sentence_asks_for_its_content_words():
    (plan,) = Chain.parse("fist", Plugins()).all_plans
    texts = [each.text for each in plan.targets("her brother's voice; Mira keeps the key.")]
    assert texts == ["her brother's voice", "mira keeps", "key"]


def test_paragraphs_share_out_what_the_whole_plan_still_owes():
    context = [
        Segment("keyword", "salt; bell; map"),
        Segment("story", "The bells rang.\n\n", prose=True, paragraph=0),
        Segment("fist", "torn sail", paragraph=1),
    ]
    targets = paragraph_targets(Chain.parse("keyword,fist", Plugins()), context, "", 1, 3)
    assert [each.text for each in targets] == ["torn sail", "salt"]


@given(st.text("abdegilnorsty", min_size=1, max_size=8))
def test_every_form_that_is_offered_counts_as_the_word(word):
    assert word in forms(word)
    assert all(bases(form) & bases(word) for form in forms(word))


@pytest.mark.parametrize("stages", ["fist", "keyword"])
def test_guidance_brings_in_what_the_model_alone_leaves_out(run, stages):
    def used(guidance):
        writer = Writer(run, sampling=Sampling(guidance=guidance), words=Words(1, 40))
        phrases = ["bram buried", "ada painted", "tomas followed"]
        drafts = [writer.draft("Tale 1 of the sea.", stages, "; ".join(phrases))] * 5
        stories = [each.story for each in writer.complete(drafts, seed=0)]
        return sum(bool(find_target(Target(p), story)) for p in phrases for story in stories)

    assert used(0) < 10
    assert used(1) >= 13
