import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyplan import Character, StoryplanError, read_cast
from storyplan.cast import disguised, write_cast

BOTH = [Character("Mira Holt", "she", ("the keeper",)), Character("Tomas", "he")]


@pytest.mark.parametrize(
    "text",
    [
        "Mira Holt (she, the keeper), Tomas (he)",
        "Mira Holt (She/Her; aka the keeper); Tomas: he/him",
        "Mira Holt:she aka the keeper,Tomas:he",
        "# Cast\r\n\r\n1. Mira  Holt (she/they) (the keeper)\r\n2) Tomas - he\r\n",
        "Name,Pronouns,Aliases\nMira Holt,she/her,the keeper\nTomas,he/him,\n",
        "Name,Pronouns,Aliases,Scenes\nMira Holt,she,the keeper,3\nTomas,he,,4\nTotal,,,7\n",
        "name\tpronouns\n\nMira Holt\tshe\tthe keeper\nTomas\the\n",
        "- name: Mira Holt\n  pronouns: she\n  aliases: [the keeper]\n- name: Tomas\n  pronoun: he",
        "Mira Holt:\n  pronouns: she\n  aliases:\n    - the keeper\nTomas: he\n",
        "Mira Holt (female, the keeper) and Tomas (male)",
        "Mira Holt, she, the keeper\nTomas, he",
        "# name, pronouns, aliases\nMira Holt, she, the keeper\nTomas, he",
        "Ours\nRole;NAME;Age;Gender;Alias\nlead;Mira Holt;34;F;the keeper\n;;;;\nfoil;Tomas;9;M;",
        "| Name | Sex | Alias |\n|--|--|--|\n| Mira Holt | she | the keeper |\n| Tomas | he | |",
        "| **Name** | Sex | Aka |\n|-|-|-|\n| **Mira Holt** | she | the keeper |\n| *Tomas* | he |",
        "| Name | Sex | Aka |\n| Mira Holt | she | the keeper |\n| Tomas | he |\n| Total | 2 |",
        "* **Mira Holt** (she, the keeper)\n* **Tomas:** he",
        "---\ncast:\n- {name: Mira Holt, role: lead, pronouns: she, aka: the keeper}\n- Tomas: he",
        "Name: Mira Holt\nPronouns: she\nAlias: the keeper\n\nName: Tomas\nPronouns: he",
        '[{"name": "Mira Holt", "pronouns": "she", "aliases": ["the keeper"]}, '
        '{"name": "Tomas", "pronouns": "he"}]',
    ],
)
def test_a_cast_reads_alike_however_it_is_typed(text):
    assert read_cast(text) == BOTH


def test_a_table_with_no_column_of_names_says_so():
    with pytest.raises(StoryplanError, match=r'Who, Pronouns. Call one of them "name"'):
        read_cast("Who,Pronouns\nMira,she\n")


def test_a_list_of_names_is_not_taken_for_aliases():
    names = [each.name for each in read_cast("Mira (she), Tomas\nZoë O'Neil, the King, Dr. Li")]
    assert names == ["Mira", "Tomas", "Zoë O'Neil", "the King", "Dr. Li"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Mira, mira", "share 'mira'"),
        ("Mira (Boss), Tomas (Boss)", "share 'Boss'"),
        ("ent0 = Mira, ent0 = Tomas", "share 'ent0'"),
        ("Mira (xe/xem)", "neither a name nor one of he, she, they and it"),
        ("she, Mira", "before any name"),
        ("Mira, ent1", "no name after ent1"),
        ("Mira (she", "neither a name"),
        ("Mira (she, 34)", "'34' in the cast is neither"),
        ("name: [Mira", "not valid YAML"),
        ("Name,Pronouns\n,she", "has no name"),
    ],
)
def test_a_slip_is_named(text, message):
    with pytest.raises(StoryplanError, match=message):
        read_cast(text)


@given(st.data(), st.lists(st.from_regex(r"[A-ZÉ][a-z]{2,5} [A-Z]", fullmatch=True), unique=True))
def test_a_written_cast_reads_back(data, names):
    pronouns = st.sampled_from([None, "he", "she", "they", "it"])
    cast = [
        Character(
            name, data.draw(pronouns), (f"{name}x",) * (at % 2), f"ent{at}" if at % 3 else None
        )
        for at, name in enumerate(names)
    ]
    assert read_cast(write_cast(cast)) == cast


@given(st.text(" \n,:;()=-/aM1") | st.text())
def test_any_text_is_read_or_refused(text):
    try:
        cast = read_cast(text)
    except StoryplanError:
        return
    assert read_cast(write_cast(cast)) == cast


def test_only_whole_names_with_a_placeholder_are_disguised():
    cast = read_cast("ent2 = Mira Holt (Mira), Tomas")
    assert disguised("Mira Holt; Mira's Mirage; Tomas", cast) == "ent2; ent2's Mirage; Tomas"
    assert disguised("mira waited; tide", cast) == "ent2 waited; tide"
