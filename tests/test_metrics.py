"""Each figure against a count made by hand, or against its reference library."""

from random import Random
from statistics import fmean

import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

from helpers import DATA, toy_stories, write_corpus
from storyplan import Chain, Plugins, Record, StoryplanError, Words, Writing, compare
from storyplan.evaluation.results.bootstrap import Bootstrap
from storyplan_plugins.metrics.adherence import Adherence
from storyplan_plugins.metrics.suffixes import WordIndex

ANNOTATOR = '''
import storyplan


class Rules(storyplan.Annotator):
    """A verb ends in -ed, a name has a capital, and each "she" or "her" is the last name."""

    name = "rules"
    layers = frozenset({"tags", "entities", "clusters"})

    def annotate(self, docs, layers):
        for doc in docs:
            clusters = {}
            for token in doc:
                token.pos_ = "VERB" if token.text.endswith("ed") else "X"
                token.lemma_ = token.text
                if token.is_title:
                    last = clusters.setdefault(token.text, [])
                if token.is_title or token.text in ("she", "her"):
                    last.append(("", token.i, token.i + 1))
            doc.ents = [("PERSON", t.i, t.i + 1) for t in doc if t.is_title]
            storyplan.set_groups(doc, "clusters", clusters.values())


@storyplan.hookimpl
def storyplan_components():
    return [Rules]
'''


def records(*stories):
    return [Record(id=str(n), prompt=f"Prompt {n}", story=each) for n, each in enumerate(stories)]


def values(row):
    return {name: estimate.value for name, estimate in row.metrics.items()}


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "rules.py").write_text(ANNOTATOR)
    return Plugins([tmp_path / "rules.py"], {"diversity.annotator": "rules"})


def outside(tmp_path, stories):
    return write_corpus(tmp_path / "theirs.jsonl", {"test": stories})


def test_diversity_by_hand_at_equal_length(tmp_path, rules):
    human = records(
        "Mira rowed and she rowed and she rowed and Ada waved her hat",
        "Ada asked begged called danced ended filed and Ada waved her hat UNREAD jumped",
    )
    theirs = outside(tmp_path, records("Bo rowed " * 20, "Bo rowed"))
    result = compare(
        human, stories=theirs, metrics=["diversity"], words=Words(12, 99), plugins=rules
    )
    other, figures = map(values, result.rows)
    expected = {
        "unique_verbs": (2 + 7) / 2,
        # rowed has 3 of the 11 uses, waved 2, and three others fill the top five.
        "diverse_verbs_pct": 100 * 3 / 11,
        "unique_entities": (2 + 1) / 2,
        "coref_chains": (2 + 1) / 2,
        "names_per_chain": 2,
        "distinct_1_pct": 100 * 14 / 24,
        "repetition_pct": 100 * 2 / 18,
        "words_read": 12,
        "short_stories_pct": 0,
    }
    assert {key: figures[key] for key in expected} == pytest.approx(expected)
    first, second = (" ".join(each.story.split()[:12]) for each in human)
    self_bleu = sacrebleu.corpus_bleu([first, second], [[second, first]]).score
    assert figures["self_bleu"] == pytest.approx(self_bleu)
    assert other["words_read"] == (12 + 2) / 2
    assert result.rows[0].of_human["unique_verbs"].value == pytest.approx(100 / 4.5)
    assert any(each.startswith("50% of the stories of") for each in result.findings)


def test_a_metric_that_skips_a_story_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(Adherence, "judge", lambda self, writing: [{}])
    with pytest.raises(StoryplanError, match=r"'adherence' failed: .* each of 2 stories, not 1"):
        compare(toy_stories(2), stories=outside(tmp_path, toy_stories(2)), metrics=["adherence"])


@pytest.mark.parametrize("ratio", [0.5, (None, 1), (float("nan"), 1), (1, 2, 3)])
def test_a_figure_that_is_no_pair_of_numbers_is_refused(tmp_path, monkeypatch, ratio):
    monkeypatch.setattr(Adherence, "judge", lambda self, writing: [{}, {"x": ratio}])
    with pytest.raises(StoryplanError, match=r"'x' of story number 2 is .* two finite numbers"):
        compare(toy_stories(2), stories=outside(tmp_path, toy_stories(2)), metrics=["adherence"])


def test_bleu_and_rouge_match_their_libraries(tmp_path):
    human, theirs = toy_stories(5), toy_stories(5, 1)
    row, _ = compare(human, stories=outside(tmp_path, theirs), metrics=["overlap"]).rows
    references, texts = ([each.story for each in side] for side in (human, theirs))
    bleu = row.metrics["bleu_4"]
    assert bleu.value == pytest.approx(sacrebleu.corpus_bleu(texts, [references]).score)
    assert bleu.low < bleu.value < bleu.high
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=DefaultTokenizer())
    scores = list(map(scorer.score, references, texts, strict=True))
    for size in "12L":
        for key, field in {"f1": "fmeasure", "precision": "precision", "recall": "recall"}.items():
            expected = fmean(getattr(each[f"rouge{size}"], field) for each in scores)
            assert values(row)[f"rouge_{size.lower()}_{key}"] == pytest.approx(expected)


def test_a_gold_plan_has_full_bleu_and_its_events_statistics():
    human = records("The brass key fell. A bell and a torn map.")
    options = {"model": "counting", "plugins": Plugins([DATA / "counting.py"])}
    rows = compare(
        human,
        "fist",
        plans=["gold", "generated"],
        metrics=["overlap"],
        words=Words(1, 50),
        **options,
    ).rows
    gold, generated, _ = map(values, rows)
    assert (gold["plan_bleu"], generated["plan_bleu"]) == pytest.approx((100, 0))
    # The stand-in model adds a word to the event, so the story's own event is near, but not equal.
    assert generated["event_bleu"] < gold["event_bleu"] < 99
    assert (gold["phrases_per_event"], gold["words_per_phrase"]) == (2, 5 / 2)


def adherence(stages, stories):
    plugins = Plugins()
    writing = Writing(stories, [], Words(), plugins, list, Chain.parse(stages, plugins))
    draws = Bootstrap([each.id for each in stories], 0).draws([list(Adherence().judge(writing))])
    return {key: each.value for key, each in draws.items()}


def test_an_event_must_be_in_its_own_paragraph():
    first = Record(
        prompt="The keys of a ghost",
        levels={"fist": "brass key; bell\nlow tide"},
        story="Brass keys fell.\n\nA bell at low tide.",
        breaks=[18],
    )
    second = Record(prompt="Bells", levels={"fist": "tide"}, story="No ghost came.")
    assert adherence("fist", [first, second]) == pytest.approx(
        {
            "adherence_pct": 100 * 2 / 4,
            "adherence_chance_pct": 100 * 1 / 4,
            "plan_words_pct": 100 * 5 / 6,
            "plan_words_chance_pct": 100 * 1 / 4,
            "prompt_words_pct": 100 * 1 / 3,
            "prompt_ranking_pct": 0,
            "prompt_ranking_chance_pct": 50,
        }
    )


def test_verbs_and_arguments_are_counted_apart_and_over_placeholders():
    levels = {"srl": "opened | ent0 | door; fled | ent1", "coref": "ent0 opens a window and flees."}
    figures = adherence(
        "srl,coref", [Record(levels=levels, story="Mira opens a window and flees.")]
    )
    assert figures["adherence_verb_pct"] == 100
    assert figures["adherence_argument_pct"] == pytest.approx(100 / 3)


def test_copying_by_hand(tmp_path):
    train = records("The old bell rang twice.", "At dawn the ship left")
    test = records("Then THE OLD BELL, rang twice at dawn.", "A ship leftover", "Nothing")
    corpus = write_corpus(tmp_path / "c.jsonl", {"train": train, "test": test})
    row, _ = compare(corpus, stories=outside(tmp_path, test), metrics=["copying"]).rows
    assert values(row) == {"copied_words_mean": (5 + 1 + 0) / 3, "copied_words_max": 5}
    assert row.metrics["copied_words_max"].low is None
    with pytest.raises(StoryplanError, match="needs a corpus with a train split"):
        compare(test, stories=outside(tmp_path, test), metrics=["copying"])


@pytest.mark.parametrize("block_bytes", [50, 10**6])
def test_the_index_agrees_with_a_plain_search(block_bytes):
    random = Random(0)
    texts = [random.choices(["a", "ab", "b", "é", "1"], k=random.randrange(30)) for _ in range(80)]
    stories, queries = texts[:40], texts[40:]
    runs = {tuple(s[a:b]) for s in stories for a in range(len(s)) for b in range(a, len(s) + 1)}
    index = WordIndex(stories, block_bytes)
    for words in [*queries, *stories[:3]]:
        spans = ((a, b) for b in range(len(words) + 1) for a in range(b + 1))
        assert index.longest_run(words) == max(b - a for a, b in spans if tuple(words[a:b]) in runs)


def test_faults_finds_loops_and_each_kind_of_mark(tmp_path):
    clean = "The agent7 said it twice: we row and we row on, we row and we row on."
    marked = ["It ended. ### story", "Ent3 left.", "ran | she | home", "Done.<|endoftext|>"]
    theirs = records(clean, "We row and we row on. " * 3, *marked, clean, clean)
    result = compare(records(*[clean] * 8), stories=outside(tmp_path, theirs), metrics=["faults"])
    assert [values(row)["looping_pct"] for row in result.rows] == [12.5, 0]
    assert [values(row)["marked_pct"] for row in result.rows] == [50, 0]
