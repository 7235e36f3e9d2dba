import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyplan import Mention, Record, StoryplanError, read_records, write_records

texts = st.text() | st.sampled_from(["no", "1984", "null", "a: b\n# c\n", " x\n\n", "a\x85b", "?"])
records = st.builds(
    Record,
    id=texts,
    prompt=texts,
    stages=st.just(["fist"]),
    levels=st.fixed_dictionaries({"fist": texts}),
    mentions=st.lists(st.builds(Mention, entity=st.just("ent0"), text=texts), max_size=2),
    story=st.none() | texts,
    cut=st.booleans(),
    seed=st.none() | st.integers(0, 999),
)


@pytest.mark.parametrize("suffix", ["json", "jsonl", "yaml"])
@given(st.lists(records, min_size=1, max_size=3))
def test_round_trip(tmp_path_factory, suffix, written):
    path = tmp_path_factory.getbasetemp() / f"records.{suffix}"
    write_records(written, path)
    assert list(read_records(path)) == written


def test_json_has_the_contracts_keys_and_the_users_own(tmp_path):
    write_records([Record(prompt="P", author="me")], tmp_path / "one.json")
    keys = ["format", "id", "prompt", "stages", "levels", "mentions", "story", "author"]
    assert list(json.loads((tmp_path / "one.json").read_text())) == keys


def test_yaml_as_people_type_it(tmp_path):
    text = "prompt: 1984\nstages: keyword, fist\nlevels:\n  keyword: no\n  fist:\n  - é\n  - b"
    (tmp_path / "plan.YML").write_text(text, encoding="utf-16", newline="\r\n")
    (record,) = read_records(tmp_path / "plan.YML")
    assert (record.prompt, record.stages) == ("1984", ["keyword", "fist"])
    assert record.levels == {"keyword": "no", "fist": "é\nb"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"prompt": "P"}\n\n{"prompt": ', r"a\.jsonl, line 3"),
        ("a.json", '{"format": 2, "levels": 5}', "has format 2.*Upgrade"),
        ("a.json", '{"prompt": "P", "levels": {"fist": {}}}', r"levels\.fist"),
        ("a.json", '{"title": "T"}', "is no record"),
        ("a.yaml", "prompt: P\nlevels:\n  fist: |-\n    a\n   b", "line 5"),
        ("a.yaml", "", "holds no records"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(StoryplanError, match=message):
        list(read_records(tmp_path / name))


@pytest.mark.parametrize(("name", "count"), [("a.jsonl", 1), ("a.json", 1), ("a.json", 3)])
def test_a_failure_keeps_the_old_file_and_the_finished_work(tmp_path, caplog, name, count):
    def failing():
        yield from [Record(prompt="finished")] * count
        raise KeyboardInterrupt

    path = tmp_path / name
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_records(failing(), path)
    (partial,) = tmp_path.glob("*partial*")
    assert path.read_text() == "old"
    assert [record.prompt for record in read_records(partial)] == ["finished"] * count
    assert partial.name in caplog.text
