import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyplan.corpus.clean import clean
from storyplan.corpus.unwrap import unwrap

PARAGRAPHS = [
    "The keeper climbed the stairs at dusk, as he had for thirty years, and found the lamp already "
    "lit. Nobody else had a key. He stood for a while with the matches in his hand and listened "
    "to the well-worn sound of the sea.",
    '"Who is there?" he asked.',
    "Nothing answered, so he went down again and put the kettle on. It seemed to him that whoever "
    "had taken the trouble to light the lamp might like some tea, and he set out a second cup "
    "beside his own.",
]
STORY = "\n\n".join(PARAGRAPHS)
POEM = """\
The tide came in across the flats and took the road away,
And all the boats that leaned in mud stood upright in the bay
While we who waited on the wall, with nothing left to say,
Went home to bed by candlelight and slept into the day."""
FREE_VERSE = """\
the kettle keeps its own slow counsel on the stove
a gull goes over with the evening in its mouth
somebody has left the harbour open all night long
and the salt comes up the stairs to find us"""


def wrap(width, between="\n\n", **options):
    return between.join(textwrap.fill(text, width, **options) for text in PARAGRAPHS)


@pytest.mark.parametrize("width", range(45, 101, 5))
def test_wrapped_prose_becomes_paragraphs(width):
    assert unwrap(wrap(width)) == STORY


def test_indents_mark_paragraphs_where_blank_lines_do_not():
    assert unwrap(wrap(70, "\n", initial_indent="   ")) == STORY


def test_verse_inside_wrapped_prose_keeps_its_lines():
    verse = textwrap.indent(POEM, "    ")
    assert unwrap(f"{wrap(66)}\n\n{verse}\n\n{wrap(66)}") == f"{STORY}\n\n{verse}\n\n{STORY}"


@pytest.mark.parametrize("text", [POEM, POEM.lower(), FREE_VERSE, STORY, "\n".join(PARAGRAPHS)])
def test_other_line_breaks_stay(text):
    assert unwrap(text) == text


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.sampled_from([*wrap(60).split("\n"), *POEM.split("\n"), "", " "])))
def test_unwrapping_changes_only_white_space(lines):
    text = "\n".join(lines)
    assert "".join(unwrap(text).split()) == "".join(text.split())


def test_cleaning_removes_only_what_a_tokenizer_would_lose():
    assert clean(" a\x04b\r\nc\td  \x1b[32me\x1b[0m\ud83d\fg\n") == "ab\nc\td  e\ufffd\ng"


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters()))
def test_clean_text_is_encodable_and_stays(text):
    assert clean(clean(text).encode().decode()) == clean(text)
