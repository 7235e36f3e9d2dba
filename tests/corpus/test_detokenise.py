import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyplan.corpus.detokenise import detokenise, detokenise_prompt, is_tokenised

TOKENISED = [
    (
        "`` I ca n't , '' she said . `` We 're gon na sink ! ''",
        '"I can\'t," she said. "We\'re gonna sink!"',
    ),
    ("He said , '' Go home . '' I did .", 'He said, "Go home." I did.'),
    ("`` Stay here . `` <newline> Fine .", '"Stay here."\nFine.'),
    ("* '' Run . '' * It ran .", '*"Run."* It ran.'),
    (
        "“ Don ’ t call O ’ Neil , ” said the boys ’ aunt .",
        "“Don’t call O’Neil,” said the boys’ aunt.",
    ),
    ("They call it 'the drift ' , and ‘ the tide ’ .", "They call it 'the drift', and ‘the tide’."),
    ("Get 'em , and get ’ em now .", "Get 'em, and get ’em now."),
    ("I can not pay $ 5.50 ( or 20 % ) for # 3 .", "I cannot pay $5.50 (or 20%) for #3."),
    ("`` ... well ... I ... .maybe -- ''", '"...well... I....maybe--"'),
    ("*Too late . * He left . **Part 2 : **", "*Too late.* He left. **Part 2:**"),
    (
        "R & D &amp; more & gt ; less . <newline> & nbsp ; <newline> End .",
        "R&D & more > less.\n\nEnd.",
    ),
    ("One . <newline> Two . <newline> <newline> <newline> Three .", "One.\nTwo.\n\nThree."),
    ("End . <newline> -- -- -- <newline> * * * <newline> * eggs", "End.\n------\n* * *\n* eggs"),
    (
        "See [ this ] ( http : //a.example/b ? v=1 ) now .",
        "See [this](http://a.example/b?v=1) now.",
    ),
    ("It was a .45 , sadly . : (", "It was a .45, sadly. :("),
]
HALF_MENDED = [
    ("`` It is n't far,'' she said. `` Come.''", '"It isn\'t far," she said. "Come."'),
    ("He hid his associates'bodies.", "He hid his associates' bodies."),
    ("He flipped the ‘ on'switch.", "He flipped the ‘on' switch."),
    ("I was n't sure what a'grint' was.", "I wasn't sure what a 'grint' was."),
    ("Now *please, * eat.", "Now *please,* eat."),
]
CLEAN = [
    '"Wait ... what?" she asked. "I can not -- will not -- go."',
    "The dogs' bowls, rock 'n' roll, the '90s, y'know, Mogg'ruh and O'Malley's.",
    "Zoë  said “it’s late” to José.\tThey left.",
    "So 3 * 4 * 5 is 60, *not* 12. Tom & Jerry; Q&A; run ``code`` here.",
    "He paused . . . and went on, and on.",
    "'No,' he said. 'It's 6'2\" long.'",
]


@pytest.mark.parametrize(("tokens", "prose"), TOKENISED + HALF_MENDED)
def test_tokens_become_prose_that_then_stays(tokens, prose):
    assert detokenise(tokens) == prose
    assert detokenise(prose) == prose


@pytest.mark.parametrize("text", CLEAN)
def test_clean_text_is_left_alone(text):
    assert detokenise(text) == text
    assert not is_tokenised(text)


def test_french_spacing_and_a_typo_are_not_tokenisation():
    assert not is_tokenised("Qui est là ? Moi ! Vraiment ? Oui !")
    assert not is_tokenised("It 's late. We left, and that was all.")


@pytest.mark.parametrize(
    ("tagged", "prompt"),
    [
        ("[ WP ] You ca n't sleep ...", "You can't sleep..."),
        ("[ wp ] [ EU ] - Mrs. Claus retires .", "Mrs. Claus retires."),
        ("A door opens . ( WP/IP )", "A door opens."),
        ("[ WP ] Say [ yes ] to the ( EU ) vote", "Say [yes] to the (EU) vote"),
    ],
)
def test_prompts_lose_their_tags(tagged, prompt):
    assert detokenise_prompt(tagged) == prompt


words = st.sampled_from(["rain", "Mira", "didn't", "it's", "we'll", "gonna", "$5", "(old)", "*so*"])
sentences = st.builds(
    lambda words, stop, wrap: wrap.format(" ".join(words) + stop),
    st.lists(words, min_size=1, max_size=6),
    st.sampled_from([".", "?", "!", "...", ", too."]),
    st.sampled_from(["{}", '"{}"', "“{}”"]),
)
stories = st.lists(st.lists(sentences, min_size=1, max_size=4).map(" ".join), max_size=3)


def tokenise(story):
    story = re.sub(r'"([^"]*)"', r"`` \1 ''", story).replace("gonna", "gon na")
    story = re.sub(r"(n't|'s|'ll)\b", r" \1", story).replace("\n", " <newline> ")
    return " ".join(re.sub(r"(\.\.\.|[.,?!$()“”])", r" \1 ", story).split())


@settings(derandomize=True, deadline=None, max_examples=200)
@given(stories)
def test_detokenising_undoes_tokenising(paragraphs):
    story = "\n\n".join(["So it began.", *paragraphs])
    assert detokenise(tokenise(story)) == story
    assert detokenise(story) == story


tokens = st.sampled_from(
    ["a", "go", "boys", "I", "5", "n't", "'s", "'", "’", "‘", "``", "''", "“", "”", ".", ",", "?",
     "...", "--", "*", "*so", "(", ")", "$", "&", "<newline>"]
)  # fmt: skip


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(tokens, max_size=12).map(" ".join))
def test_any_tokens_keep_their_letters_and_settle(text):
    prose = detokenise(text)
    assert re.findall(r"\w", prose) == re.findall(r"\w", text.replace("<newline>", ""))
    assert detokenise(prose) == prose
