import pytest

from storyplan import Plan, Plugins, Target, find_target, match_targets


def found(target, text):
    return [text[start:end] for start, end in find_target(target, text)]


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("brass key", "Brass keys, and a BRASS-key.", ["Brass keys", "BRASS-key"]),
        ("opened", "He opens it, opening an opener.", ["opens", "opening"]),
        ("carried", "They carry what she carries.", ["carry", "carries"]),
        ("hop", "Hoping, he hopped.", ["hopped"]),
        ("hope", "Hoping, he hopped.", ["Hoping"]),
        ("went", "Go! She has gone, or is going.", ["Go", "gone", "going"]),
        ("box", "Two boxes and a boxer.", ["boxes"]),
        ("was", "It wasn’t, and I'm not.", ["was", "'m"]),
        ("mira", "Mira's mirage.", ["Mira"]),
        ("zoë's café", "At Zoë’s cafés.", ["Zoë’s cafés"]),
        ("café", "Two cafe\u0301s.", ["cafe\u0301s"]),
        ("key", "The monkey's keyhole.", []),
        ("see", "A seed is seeing.", ["seeing"]),
        ("ent1", "ent10 met ent1.", ["ent1"]),
        ("brass key", "It was brass. Keys fell.", []),
        ("brass key", "A brass door key.", []),
        ("?", "What?", []),
    ],
)
def test_a_phrase_is_found_in_any_inflection_and_capitals(phrase, text, expected):
    assert found(Target(phrase), text) == expected


def test_slack_lets_words_in_but_no_sentence_end():
    text = "In the old tower. In we go. Tower bells rang in a very, very old tower."
    assert found(Target("in tower", slack=2), text) == ["In the old tower"]


def test_what_is_asked_for_twice_must_be_there_twice():
    targets = [Target("said"), Target("bell"), Target("says"), Target("said")]
    assert match_targets(targets, "She said it, and says so.") == [(4, 8), None, (17, 21), None]


@pytest.mark.parametrize(
    ("name", "level", "expected"),
    [
        ("keyword", "brass key; low tide", "brass key, low tide"),
        ("fist", "low tide;  chapel", "low tide, chapel"),
        ("compression", "Mira rowed to the chapel.\nIt sank.", "mira, rowed, chapel, sank"),
        (
            "srl",
            "picked up not | Mira | key; ran\n-\nsank | it",
            "Mira, picked, key, ran, it, sank",
        ),
        ("summary", "Mira rows out.", ""),
    ],
)
def test_plans_declare_their_targets_in_order(name, level, expected):
    assert ", ".join(each.text for each in Plugins().get(Plan, name).targets(level)) == expected


def test_a_copulas_frame_has_no_targets():
    targets = Plugins().get(Plan, "srl").targets("is not | door | open; wasn't | it; began | rain")
    assert [each.text for each in targets] == ["rain", "began"]


def test_a_frames_verb_is_told_from_its_arguments():
    targets = Plugins().get(Plan, "srl").targets("rowed | Mira | to chapel")
    assert [each.role for each in targets] == ["argument", "verb", "argument"]
    assert all(match_targets(targets, "Mira rows to the drowned chapel."))
