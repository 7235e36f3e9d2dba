import csv
import io
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from storyplan.corpus import Corpus
from storyplan.corpus.formats.jsonstream import JsonStream
from storyplan.errors import StoryplanError
from storyplan.record import Mention, Record

PAIRS = [("The café", 'Zoë said, “late”; then left.\n\n"Go," he said.'), ("Rain", "It rained.")]
ROWS = [{"prompt": prompt, "story": story} for prompt, story in PAIRS]


def table(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n", **dialect).writerows(rows)
    return buffer.getvalue()


def pairs(source, **options):
    return [(record.prompt, record.story) for record in Corpus(source, **options).read()]


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


SAME_STORIES = {
    "plain.csv": table([("prompt", "story"), *PAIRS]),
    "semicolons.csv": table([(" Title", "PLOT "), *PAIRS], delimiter=";"),
    "sep.csv": "sep=;\n" + table([("prompt", "text"), *PAIRS], delimiter=";"),
    "titled.csv": table([("Story",), (), ("prompt", "story", ""), PAIRS[0], ("", ""), PAIRS[1]]),
    "quoted.tsv": table([("prompt", "story"), *PAIRS], delimiter="\t"),
    "lines.jsonl": "\n\n".join(map(json.dumps, ROWS)),
    "lines.json": "\n".join(map(json.dumps, ROWS)),
    "list.json": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "wrapped.json": json.dumps({"title": "Tales", "tags": ["sea"], "tales": ROWS, "count": 2}),
    "documents.yaml": yaml.safe_dump_all(ROWS, allow_unicode=True) + "---\n",
    "list.YML": yaml.safe_dump(ROWS),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", SAME_STORIES)
def test_files_as_people_save_them(write, name, encoding):
    assert pairs(write(name, SAME_STORIES[name].replace("\n", "\r\n"), encoding)) == PAIRS


def test_parquet(tmp_path, write):
    import pyarrow
    from pyarrow.parquet import write_table

    write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    assert pairs(tmp_path / "a.parquet") == PAIRS
    with pytest.raises(StoryplanError, match="--story-column: 'prompt', 'story'"):
        pairs(tmp_path / "a.parquet", story_column="tale")
    with pytest.raises(StoryplanError, match="not readable as Parquet"):
        pairs(write("b.parquet", "words"))


def test_a_tsv_without_quoting_keeps_its_dialogue(write):
    path = write("a.tsv", 'prompt\tstory\nA\t"Who?"\nB\t"Me," she said.\n')
    assert pairs(path) == [("A", '"Who?"'), ("B", '"Me," she said.')]


def test_a_very_long_cell(write):
    story = "On, and on. " * 20_000 + "End."
    assert pairs(write("a.csv", table([("story",), (story,)]))) == [("", story)]


def test_options_name_other_columns(write):
    path = write("a.csv", "Idea,Tale,Text\nA door,It opened.,Notes\n")
    assert pairs(path, prompt_column="idea", story_column="tale") == [("A door", "It opened.")]
    with pytest.raises(StoryplanError, match="--prompt-column: 'Idea', 'Tale', 'Text'"):
        pairs(path, prompt_column="ideas")


def test_yaml_values_are_text(write):
    (record,) = Corpus(write("a.yaml", "id: 007\ntitle: No\nstory: 1:30\n")).read()
    assert (record.id, record.prompt, record.story) == ("007", "No", "1:30")


@pytest.mark.parametrize(
    ("name", "dump"), [("a.jsonl", json.dumps), ("a.json", json.dumps), ("a.yaml", yaml.safe_dump)]
)
def test_records_keep_their_story(write, name, dump):
    story = " It is n't tidy , and it is n't meant to be .\n\n\n"
    mentions = [Mention(entity="ent0", text="It")]
    record = Record(id="x", prompt="[ WP ] Hm", stages=["ner"], mentions=mentions, story=story)
    (found,) = Corpus(write(name, dump(record.model_dump()))).read()
    assert found == Record(id="x", prompt="[ WP ] Hm", story=story)


def test_a_tokenised_copy_is_detokenised(write):
    path = write("a.csv", table([("prompt", "story"), ("[ WP ] Why ?", "`` I do n't know . ''")]))
    assert pairs(path) == [("Why?", '"I don\'t know."')]


BAD_ROWS = {
    "json.jsonl": ('{"story": "One."}\n{"story": \n{"story": "Two."}', "line 2: invalid JSON"),
    "null.jsonl": ('{"story": "One."}\n{"story": null}\n{"story": "Two."}', "line 2: .* empty"),
    "list.jsonl": ('{"story": "One."}\n{"story": ["a"]}\n{"story": "Two."}', "line 2: .* list"),
    "plan.jsonl": ('{"story": "One."}\n{"levels": {}}\n{"story": "Two."}', "line 2: .* no story"),
    "item.json": ('[{"story": "One."},\n\n 7, {"story": "Two."}]', "line 3: .* not a story"),
    "empty.csv": ("title,story\na,One.\nb, \nc,Two.\n", "line 3: the story is empty"),
    "long.csv": ('title,story\n"a\nz",One.\nb,Oh, no\nc,Two.\n', "line 4: 3 cells under 2"),
    "short.csv": ("title,story\na,One.\nb\nc,Two.\n", "line 3: 1 cells? under 2"),
    "quote.csv": ('title,story\na,One.\nb,"Oh\nc,"Two."\n', "line 3: a quote is unclosed"),
    "quote.tsv": ('title\tstory\na\tOne.\nb\t"Oh\nc\tTwo.\n', "line 3: a quote is unclosed"),
    "split.csv": ("story,split\nOne.,dev\nOh,spare\nTwo.,test\n", "line 3: 'spare' is not a split"),
}


@pytest.mark.parametrize("name", BAD_ROWS)
def test_a_bad_row_stops_the_read_or_is_skipped_aloud(write, caplog, name):
    text, message = BAD_ROWS[name]
    path = write(name, text)
    with pytest.raises(StoryplanError, match=f"{name}, {message}.*--skip-bad-rows"):
        pairs(path)
    records = list(Corpus(path, skip_bad_rows=True).read())
    assert [(record.id[-2:], record.story) for record in records] == [
        ("-1", "One."),
        ("-3", "Two."),
    ]
    assert len(caplog.records) == 1
    assert name in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "a,b\n1,2\n", "line 1 .* --story-column: 'a', 'b'"),
        ("a.csv", "story,Story\n1,2\n", "2 columns are named 'story'"),
        ("a.csv", "prompt,story\n", "holds no stories"),
        ("a.json", '[{"story": "a"},\n{"story": "b"', "line 2: invalid JSON"),
        ("a.json", '{"text": "About", "data": [{"story": "a"}]}', "also stories under 'data'"),
        ("a.yaml", "story: a\nprompt: b: c\n", "line 2: invalid YAML"),
        ("a.docx", "", "doesn't tell its format"),
    ],
)
def test_an_unusable_file_gets_its_cause(write, name, text, message):
    with pytest.raises(StoryplanError, match=message):
        pairs(write(name, text), skip_bad_rows=True)


cells = st.text('ab ,;"\t\né', max_size=12).map(lambda text: f"x{text}x")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_whatever_csv_writes_comes_back(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(table([("id", "story"), *rows], delimiter=delimiter).encode())
    assert [(record.id, record.story) for record in Corpus(path).read()] == rows


class Trickle(io.StringIO):
    def read(self, size=-1):
        return super().read(7)


values = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(values, max_size=5), st.sampled_from([None, 1]))
def test_streamed_json_equals_loaded_json(items, indent):
    stream = JsonStream(Trickle(json.dumps(items, indent=indent)), "a.json")
    assert [value for _, value in stream.items()] == items
    assert stream.peek() == ""
