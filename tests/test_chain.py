import pytest

from storyplan import Chain, StoryplanError


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("direct", "direct"),
        ("starts,keyword", "starts,keyword"),
        ("names,keyword", "keyword,names"),
        ("sizes,names,keyword,fist,starts", "keyword,starts,sizes,fist,names"),
        (" Keyword, FIST ", "keyword,fist"),
    ],
)
def test_levels_are_put_in_their_place(extras, typed, expected):
    assert str(Chain.parse(typed, extras())) == expected


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("keyword,names,pronouns", "Try keyword,names or keyword,pronouns"),
        ("fist,keyword,fist", "only once. Try keyword,fist"),
        ("keyword,direct", "Try direct or keyword"),
        ("keywords", "Did you mean 'keyword'"),
        ("", "direct, discourse, fist, keyword"),
    ],
)
def test_a_refusal_says_what_would_work(extras, typed, advice):
    with pytest.raises(StoryplanError, match=advice):
        Chain.parse(typed, extras())


def test_an_option_can_change_the_kind(extras):
    chain = Chain.parse("sizes,fist", extras(fist__layout="prepend"))
    assert [plan.name for plan in chain.plans] == ["fist"]
    assert [plan.name for plan in chain.interleaved] == ["sizes"]
