import json
import re
from pathlib import Path

import pytest

from storyplan.corpus import Corpus
from storyplan.corpus.detokenise import detokenise

SHARED = Path(__file__).resolve().parents[3] / "shared"
DATA = SHARED / "data"

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs the corpora in ../shared/data")


@pytest.mark.parametrize("split", ["train", "valid"])
def test_writingprompts_reads_as_prose(split):
    records = list(Corpus(DATA / "writingprompts").read(split, 120))
    assert len(records) == 120
    for record in records:
        assert not re.search(r"<newline>|``| n't|\w [.,] |\n\n\n|&.?nbsp", record.story)
        assert not record.prompt.startswith("[")
        assert detokenise(record.story) == record.story


def test_fairy_tales_are_unwrapped():
    text = "\n\n".join(record.story for record in Corpus(DATA / "fairytales.jsonl").read(limit=20))
    assert "a wife with golden hair, and she was" in text
    assert len(re.findall(r"[a-z]\n[a-z]", text)) <= 2


def test_movie_plots_have_titles():
    first = next(Corpus(DATA / "movie-plots.csv").read())
    assert first.prompt == "Kansas Saloon Smashers"


def test_awkward_stories_come_through_unchanged():
    path = SHARED / "cases" / "awkward-stories.jsonl"
    cases = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    found = [(record.id, record.story) for record in Corpus(path).read()]
    assert found == [(case["id"], case["story"]) for case in cases]
