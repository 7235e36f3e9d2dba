import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyplan import Record, annotate, quotations, sentence_spans

marks = st.text("aA .!?\"'“”‘’,\n\t", max_size=30)


@pytest.mark.parametrize(
    "sentences",
    [
        ['"Who\'s there?" Mira asked.', '"Me."', "She sighed."],
        ['"Stop!" I yelled.', '"Stop!"', "He turned away."],
        ["“Why?” Dr. Ames whispered to her.", "“Well...” The old man said.", "Rain fell."],
        ['"Go.', 'Now," she said.', '"Please."'],
        ["She ran -- fast -- home... and hid.", '"Stop!" he yelled?!'],
        ["i went home at 5 p.m. with mr. ames.", "then i slept."],
    ],
)
def test_sentences_keep_their_speech_tags(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences
    (annotated,) = annotate([Record(story=text)], "sentences")
    assert [each.text for each in annotated.story.doc.sents] == sentences


@given(marks)
def test_sentences_hold_every_character_but_space(text):
    joined = "".join(text[start:end] for start, end in sentence_spans(text))
    assert "".join(joined.split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ('"Go," she said, "now."', ['"Go,"', '"now."']),
        ("“He said ‘no.’ Twice.” Fine.", ["“He said ‘no.’ Twice.”"]),
        ("'Don't,' said Ada. The boys' boat wasn't there.", ["'Don't,'"]),
        ('"One.\n\n"Two."\n\nRain.', ['"One.', '"Two."']),
        ('"Open.\n\nRain.', ['"Open.']),
        ('He was 6" tall. "Hi."', ['"Hi."']),
    ],
)
def test_quotations(text, quoted):
    assert [text[start:end] for start, end in quotations(text)] == quoted


@given(marks)
def test_quotations_are_in_order_and_never_overlap(text):
    edges = [edge for span in quotations(text) for edge in span]
    assert edges == sorted(edges)
