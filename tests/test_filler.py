"""The shipped filler: what it writes."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyplan import Plugins, Record, Words, Writer, fill, find_placeholders, restore
from storyplan.placeholders import mend, mend_generated

TEXT = (
    "ent0 walked into the kitchen, and ent0 hands were shaking. ent1 was waiting for ent0.\n\n"
    '"Where have you been, ent0?" ent1 asked. ent0 poured ent0 a drink. ent0 knows the way. '
    "ent1's dog barked at ent0, and ent0 was afraid. ent1 closed ent1 eyes."
)
HE, SHE = {"he", "him", "his", "himself"}, {"she", "her", "hers", "herself"}
SEEDS = range(6)


def words_of(record, entity):
    return [each.text for each in record.mentions if each.entity == entity]


def lower(words):
    return {word.lower() for word in words}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_cast_is_used_with_its_pronouns(seed):
    record = fill(TEXT, cast="Mira Holt (he), Tomas (she)", seed=seed)
    first, second = words_of(record, "ent0"), words_of(record, "ent1")
    assert (first[:2], second[0], second[-1]) == (["Mira Holt", "his"], "Tomas", "her")
    assert lower(first) <= {"mira holt", "mira", *HE}
    assert lower(second) <= {"tomas", *SHE}
    assert "poured himself a drink" in record.story
    assert "Tomas's dog" in record.story


@pytest.mark.parametrize("seed", SEEDS)
def test_a_singular_they_never_takes_a_singular_verb(seed):
    story = fill(TEXT, cast="ent0 = Sam (they)", seed=seed).story
    assert "their hands" in story
    assert "Sam knows the way" in story
    assert "Sam was afraid" in story


@pytest.mark.parametrize("seed", SEEDS)
def test_invented_characters_are_introduced_distinct_and_steady(seed):
    record = fill(TEXT, seed=seed)
    first, second = (lower(words_of(record, entity)) for entity in ("ent0", "ent1"))
    assert not any(words & HE and words & SHE for words in (first, second))
    assert first & second <= HE | SHE
    assert words_of(record, "ent0")[0].lower() not in HE | SHE
    assert not re.search(r"(\A|[.]\s+)[a-z]|[a-z] (He|She|His|Her|The)\b", record.story)


def test_a_crowd_gets_a_name_each():
    text = " ".join(f'"Good morning, ent{number}," I said.' for number in range(60))
    names = [each.text for each in fill(text, "ner", seed=1).mentions]
    assert len(set(names)) == 60
    assert all(re.fullmatch(r"(the |\w+\. )?[A-Z][a-z]+( [A-Z][a-z]+)?", name) for name in names)


def test_names_come_from_the_prompt():
    text = "ent0 had lived in ent1 for years, but ent0 was tired. ent0 packed ent0 bags."
    story = fill(text, prompt="Ingrid wants to move out of Bergen with her cat.", seed=0).story
    assert story.startswith("Ingrid had lived in Bergen")
    assert story.endswith("packed her bags.")


def test_under_ner_a_name_goes_where_its_pronouns_are():
    text = "ent0 scratched his beard, and sighed.\n\nent1 brushed her hair as she sang. ent0 left."
    record = fill(text, "ner", cast="Ada (she), Bram (he)", seed=0)
    assert [each.text for each in record.mentions] == ["Bram", "Ada", "Bram"]


def test_a_character_with_no_part_is_reported(caplog):
    fill("ent0 slept.", cast="Ada, Bram", seed=0)
    assert "no placeholder for Bram" in caplog.text


@pytest.mark.parametrize(
    "option", ["vocabulary=bpe", "vocabulary=word", "context=none", "context=left", "pointer=false"]
)
def test_each_ablation_writes(option):
    key, value = option.split("=")
    record = fill(TEXT, plugins=Plugins(settings={f"pointer.{key}": value}), seed=0)
    assert not find_placeholders(record.story)
    assert all(re.fullmatch(r"[A-Za-z.' ]+", each.text) for each in record.mentions)


@settings(max_examples=15)
@given(st.lists(st.sampled_from([*" \n.\"'🙂", "ent0 ", " Ent12", r"\ent3 ", " were ", "[MASK]"])))
def test_any_text_is_filled_and_the_rest_is_unchanged(pieces):
    text = "".join(pieces)
    record = fill(text, seed=0)
    assert restore(mend(text), [each.text for each in record.mentions]) == record.story
    assert all(each.text for each in record.mentions)


def test_a_models_slips_become_placeholders():
    assert mend_generated(r"Ent0 saw ent1s dog, ent2ent3, \ent4 and a tent5.") == (
        r"ent0 saw ent1's dog, ent2 ent3, \ent4 and a tent5."
    )
    assert mend_generated("Theent0 and 2ent1 met agent7.") == "The ent0 and 2 ent1 met agent7."


def test_the_command_takes_a_text_or_a_file(cli, tmp_path):
    (tmp_path / "story.txt").write_text(TEXT, encoding="utf-16", newline="\r\n")
    (tmp_path / "cast.txt").write_text("Ada (she)\nBram (he)\n")
    options = ("--cast", tmp_path / "cast.txt", "--seed", 3)
    story = cli("fill", TEXT, *options).stdout
    assert story.startswith("Ada walked")
    cli("fill", tmp_path / "story.txt", *options, "-o", tmp_path / "story.json")
    assert json.loads((tmp_path / "story.json").read_text())["story"] + "\n" == story


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fill", "missing.txt"], "is no file"),
        (["fill", "ent0 left the caf\udce9 early."], "locale's encoding"),
        (["fill", TEXT, "--stages", "srl"], "no entity level"),
        (["fill", TEXT, "--cast", "missing.txt"], "no cast file"),
        (["fill", TEXT, "--set", "pointer.weights=missing"], "Can't load missing"),
        (["chain", "A door.", "--stages", "fist", "--cast", "Ada"], "Add coref"),
    ],
)
def test_a_mistake_is_named(cli, arguments, message):
    assert message in cli(*arguments, code=1).stderr


def test_the_model_reads_an_outlines_names_as_placeholders(run, monkeypatch):
    writer, outline = Writer(run, words=Words(1, 20)), "Mira rows out.\nTomas waves to Mira."
    model, seen = writer.pipelines.model(writer.pipelines.run), set()
    generate = model.generate

    def spy(requests):
        seen.update(each.text for request in requests for each in request.context)
        return generate(requests)

    monkeypatch.setattr(model, "generate", spy)
    record = writer.write("", "fist,coref", outline=outline, cast="Tomas (he)", seed=0)
    assert record.cast == "ent0 = Tomas (he)\nent1 = Mira"
    assert "Mira" in record.levels["fist"]
    assert any("ent0 waves to ent1" in text for text in seen)


def test_a_story_with_no_part_for_the_cast_is_reported(run, caplog):
    list(Writer(run).complete([Record(levels={"coref": "It rained."}, cast="Ada")]))
    assert "the cast is not in it" in caplog.text


def test_a_record_keeps_its_cast(run):
    draft = Record(levels={"coref": "Ent0 ran."}, cast=["Ada (she)"])
    (record,) = Writer(run).complete([draft])
    assert (record.story, record.cast) == ("Ada ran.", "Ada (she)")


@pytest.mark.parametrize(
    ("text", "cast", "story"),
    [
        ("I flew to ent0. ent0's parks shone.", "New York (it)", "I flew to New York. New York's"),
        ("Mira looked at ent0.", "Mira (she), Tomas (he)", "Mira looked at Tomas."),
        ("I saw Captain ent0 there.", "Captain Holt", "I saw Captain Holt there."),
        ("Hurry, ent0're late.", "the Smiths (they)", "Hurry, they're late."),
    ],
)
def test_a_name_fits_its_place(text, cast, story):
    assert fill(text, cast=cast, seed=0).story.startswith(story)


def test_a_shared_surname_does_not_make_one_character():
    prompt, text = "Mr. Holt is missing from the farm.", "ent0 ran. ent1 hid. ent0 saw ent1."
    record = fill(text, prompt=prompt, cast="ent0 = Mira Holt (she)", seed=0)
    assert words_of(record, "ent1")[0] == "Mr. Holt"


def test_a_typed_plan_may_have_a_name_in_lower_case_and_a_placeholder_in_upper(run):
    draft = Record(stages=["coref", "srl"], levels={"srl": "saw | mira | Ent0"}, cast="Mira Holt")
    (record,) = Writer(run, words=Words(1, 20)).complete([draft])
    assert record.cast == "ent1 = Mira Holt (Mira)"


@pytest.mark.parametrize("text", ["", "name,pronouns\n"])
def test_a_cast_file_with_no_one_in_it_is_refused(cli, tmp_path, text):
    (cast := tmp_path / "cast.csv").write_text(text)
    assert "names no character" in cli("fill", TEXT, "--cast", cast, code=1).stderr


def test_the_cast_file_is_not_overwritten(cli, tmp_path):
    (cast := tmp_path / "cast.txt").write_text("Ada")
    assert "replace the input" in cli("fill", TEXT, "--cast", cast, "-o", cast, code=1).stderr
