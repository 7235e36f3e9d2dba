import json
import subprocess
import sys
import tracemalloc
from collections import Counter

import pytest

from storyplan.corpus import SPLITS, Corpus
from storyplan.errors import StoryplanError


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path

    return folder


def rows(source, split="all", **options):
    return [(each.id, each.prompt, each.story) for each in Corpus(source, **options).read(split)]


def splits(source):
    return {record.story: split for split, record in Corpus(source).read_with_splits()}


WRITINGPROMPTS = {
    "train.wp_source": "[ WP ] A door .\n[ WP ] A key .\n",
    "train.wp_target": "It opened . <newline> <newline> Rain .\nIt did n't fit .\n\n",
    "test.wp_source": "A lamp\n",
    "test.wp_target": "Lit .",
}


def test_writingprompts(folder):
    path = folder(WRITINGPROMPTS)
    train = [("train-1", "A door.", "It opened.\n\nRain."), ("train-2", "A key.", "It didn't fit.")]
    test = [("test-1", "A lamp", "Lit.")]
    assert rows(path) == train + test
    assert rows(path, "test") == rows(path / "test.wp_source") == test
    assert rows(path, "valid") == []


def test_writingprompts_files_of_unequal_length(folder):
    path = folder(WRITINGPROMPTS | {"train.wp_source": "A door .\n"})
    with pytest.raises(StoryplanError, match=r"wp_target, line 2: train\.wp_source ends before"):
        rows(path)
    assert len(rows(path, skip_bad_rows=True)) == 2


def test_wikiplots(folder):
    path = folder({"plots": "One.\nTwo.\n<EOS>\nThree.\n<EOS>\n", "titles": "Pair\nLast\n"})
    assert [row[1:] for row in rows(path)] == [("Pair", "One. Two."), ("Last", "Three.")]
    assert rows(path / "plots") == rows(path)
    with pytest.raises(StoryplanError, match="plots, line 4: no title"):
        rows(folder({"titles": "Pair\n"}))
    with pytest.raises(StoryplanError, match="titles, line 3: no plot"):
        rows(folder({"titles": "Pair\nLast\nSpare\n"}))


def test_a_folder_of_stories(folder, caplog):
    files = {"10.txt": "Ten.", "2.md": "# Pair\n\nTwo.\n", "more/The Test.txt": "Hard."}
    path = folder(files | {"README.md": "About", ".hidden.txt": "No", "draft.docx": ""})
    assert rows(path) == [
        ("2.md", "Pair", "Two."),
        ("10.txt", "", "Ten."),
        ("more/The Test.txt", "", "Hard."),
    ]
    assert "draft.docx" in caplog.text
    assert rows(path / "10.txt") == [("10.txt", "", "Ten.")]


@pytest.mark.parametrize(
    "files",
    [
        {"train-0.csv": "story\na", "my_dev.csv": "story\nb", "test.csv": "story\nc"},
        {"train/1.txt": "a", "Validation/1.txt": "b", "test/1.txt": "c"},
        {"all.csv": "story,Split\na,Train\nb,val\nc,test"},
        {"all.json": json.dumps({"train": ["a"], "validation": [{"text": "b"}], "test": ["c"]})},
    ],
)
def test_given_splits_are_kept(folder, files):
    assert splits(folder(files)) == {"a": "train", "b": "valid", "c": "test"}


def test_a_corpus_without_splits_is_split_by_prompt(folder):
    lines = (f"prompt {number % 1000},story {number}\n" for number in range(2000))
    path = folder({"a.csv": "prompt,story\n" + "".join(lines)})
    found = splits(path)
    assert all(found[f"story {n}"] == found[f"story {n + 1000}"] for n in range(1000))
    shares = [Counter(found.values())[split] / 2000 for split in SPLITS]
    assert shares == pytest.approx([0.9, 0.05, 0.05], abs=0.02)
    assert rows(path, "test") == [row for row in rows(path) if row[0].startswith("test-")]


def test_mistakes_about_the_source(folder, tmp_path):
    with pytest.raises(StoryplanError, match="no file or folder"):
        Corpus(tmp_path / "gone")
    with pytest.raises(StoryplanError, match="holds no stories"):
        Corpus(tmp_path)
    with pytest.raises(StoryplanError, match="Did you mean 'test'"):
        Corpus(folder({"a.txt": "One."})).read("tset")
    with pytest.raises(StoryplanError, match="mixes formats"):
        Corpus(folder({"index.csv": "title\nOne"}))


def test_reading_stops_at_the_limit(folder):
    path = folder({"a.jsonl": '{"id": 7, "story": "One."}\nnot JSON\n'})
    assert [record.id for record in Corpus(path).read(limit=1)] == ["7"]


def test_a_json_list_is_not_held_in_memory(folder, monkeypatch):
    monkeypatch.setattr("storyplan.textfile._SAMPLE_BYTES", 4096)
    corpus = Corpus(
        folder({"a.json": json.dumps([{"story": "Run.", "notes": "x" * 50_000}] * 200)})
    )
    next(corpus.read())
    tracemalloc.start()
    count = sum(1 for _ in corpus.read())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 200
    assert peak < 2_000_000


def test_a_hub_data_set(folder):
    pytest.importorskip("datasets")
    path = folder({"train.jsonl": '{"text": "a"}', "validation.jsonl": '{"text": "b"}'})
    assert splits(f"hf:{path}") == {"a": "train", "b": "valid"}
    with pytest.raises(StoryplanError, match="Can't read hf:"):
        rows(f"hf:{folder({'train.jsonl': '{broken'})}")


def test_the_hub_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(StoryplanError, match="pip install datasets"):
        Corpus("hf:any/name")


def test_importing_is_light():
    heavy = "{'pyarrow', 'datasets', 'charset_normalizer', 'torch', 'spacy'}"
    code = f"import sys, storyplan.corpus; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
