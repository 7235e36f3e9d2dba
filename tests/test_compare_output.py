"""What `compare` writes, and the votes that come back."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html import escape, unescape

import pytest

from helpers import DATA, toy_stories, write_corpus
from storyplan import (
    Chain,
    Comparison,
    Mention,
    Plugins,
    Record,
    Row,
    StoryplanError,
    Words,
    Writing,
    compare,
    count_votes,
    render,
)
from storyplan.evaluation.judging.pairs import blind_pairs
from storyplan.evaluation.output.marking import marked
from storyplan.evaluation.results.comparison import Estimate, Group
from storyplan.evaluation.results.findings import differences

MARKUP = '</script><b id="x">& {{ 7 * 7 }}'
COUNTING = ["--plugin", DATA / "counting.py", "--model", "counting"]


@pytest.fixture(scope="module")
def comparison():
    stories = [r.replace(prompt=f"{MARKUP} {r.id}") for r in toy_stories(4)]
    options = {"model": "counting", "plugins": Plugins([DATA / "counting.py"]), "plans": "gold"}
    metrics, words = ["nll", "adherence"], Words(1, 100)
    return compare(stories, ["direct", "fist"], metrics=metrics, words=words, **options)


def table(name):
    rows = [
        Row("a", "a", {"x": Estimate(1, 0.5, 1.5)}),
        Row(name, name, {"x": Estimate(-2, None, None)}, {"x": Estimate(-3, -4, -2)}),
    ]
    return Comparison("s|1", 2, rows, [Group("g", {"x": "Share, %"})], ["Two\nlines"], [])


def test_the_text_says_what_differs_and_what_may_be_chance():
    gaps = {"a": Estimate(2, 1, 3), "b": Estimate(-2, -3, -1), "c": Estimate(2, -1, 3)}
    rows = [Row("one", "one"), Row("two", "two", differences=gaps | {"d": gaps["a"]})]
    labels = {"a": "A, %", "b": "B", "c": "C", "d": "  a detail"}
    assert list(differences(rows, labels, prompts=6)) == [
        "two against one. Higher: A. Lower: B. No clear difference: C."
    ]
    assert not list(differences(rows, labels, prompts=5))


def test_csv_has_numbers_as_numbers_and_no_formula():
    _, line = csv.DictReader(io.StringIO(render(table('=SUM(1,"2")'), "csv")))
    assert line["name"] == '\'=SUM(1,"2")'
    assert (line["value"], line["low"], line["difference_high"]) == ("-2", "", "-2")


def test_latex_and_markdown_keep_names_as_text():
    latex = render(table(r"my_run & \input{x}"), "latex")
    assert r"g & a & my\_run \& \textbackslash{}input\{x\} \\" in latex
    assert r"Share, \% & $1.000$ {\scriptsize $[0.500,\,1.500]$} & $-2.000$ \\" in latex
    assert "% Warning: Two lines\n" in latex
    markdown = render(table("a|<b>_"), "markdown")
    assert markdown.startswith("| g | a | a\\|\\<b\\>\\_ |\n| --- | ---: | ---: |\n")
    assert "| Share, % | - | -3.000 [-4.000, -2.000] |" in markdown


def test_the_report_keeps_stories_as_text_and_loads_nothing(comparison):
    page = render(comparison, "report")
    assert not re.search(r"<script|<b id|src=|href=", page)
    assert "Cost against gain" in page
    shown = re.findall(r'<div class="story">(.*?)</div>', page, re.S)
    rows = [each.stories for each in comparison.writings.values()]
    assert [unescape(re.sub("<.*?>", "", each)) for each in shown] == [
        record.story for prompt in zip(*rows, strict=True) for record in prompt
    ]
    first = comparison.writings["fist (gold)"].stories[0].levels["fist"].partition(";")[0]
    assert f"<mark>{first}</mark>" in shown[1]


def test_phrases_and_entities_are_marked_in_the_filled_story():
    record = Record(
        levels={"keyword": "ent0 rowed; bell", "coref": r"\ent1, ent0 rows to ent1."},
        mentions=[Mention(entity="ent0", text="Old Mira"), Mention(entity="ent1", text="him")],
        story="ent1, Old Mira rows to him.",
    )
    chain = Chain.parse("keyword,coref", Plugins())
    plans, story = marked(record, Writing([record], [], Words(), Plugins(), list, chain))
    assert [(each.text, each.used, each.entity) for each in story] == [
        ("ent1, ", False, None),
        ("Old Mira", True, 0),
        (" rows", True, None),
        (" to ", False, None),
        ("him", False, 1),
        (".", False, None),
    ]
    assert [each.text for each in plans["keyword"] if each.missed] == ["bell"]


def test_pairs_are_blind_balanced_and_trimmed_alike(comparison):
    key, texts = blind_pairs(comparison)
    assert sorted(pair.left for pair in key.pairs) == ["direct"] * 2 + ["fist (gold)"] * 2
    for pair, (left, right) in zip(key.pairs, texts, strict=True):
        assert len(left.split()) == len(right.split())
        assert left.startswith("</script>") == (pair.left == "direct")
    page = render(comparison, "pairwise")
    assert not re.search(r"direct|fist|<b id", page)


def ballot(path, comparison, judge, outcomes):
    """Votes for the second row: "w" wins, "l" loses, "t" ties and "-" is not judged."""
    key, _ = blind_pairs(comparison)
    votes = {
        number: "tie"
        if mark == "t"
        else "left"
        if (mark == "l") == (pair.left == key.baseline)
        else "right"
        for number, (pair, mark) in enumerate(zip(key.pairs, outcomes, strict=True))
        if mark != "-"
    }
    path.write_text(json.dumps({"format": 1, "judge": judge, "votes": votes, "key": key.encoded()}))
    return path


def test_votes_become_win_rates_and_agreement(comparison, tmp_path):
    cast = [("a", "ll--"), ("a", "wwlt"), ("b", "wwlw")]
    files = [ballot(tmp_path / f"{n}.json", comparison, *each) for n, each in enumerate(cast)]
    _, row = count_votes(files).rows
    chance = (5 / 8) ** 2 + (2 / 8) ** 2 + (1 / 8) ** 2
    assert {key: each.value for key, each in row.metrics.items()} == pytest.approx(
        {
            "win_pct": 100 * 5.5 / 8,
            "tie_pct": 100 / 8,
            "agreement_pct": 75,
            "agreement_kappa": (0.75 - chance) / (1 - chance),
        }
    )
    assert row.metrics["win_pct"].low < 50 < row.metrics["win_pct"].high
    joined = count_votes(files, comparison).rows[1].metrics
    assert joined == comparison.rows[1].metrics | row.metrics


def test_votes_on_other_stories_are_refused(comparison, tmp_path):
    other = replace(comparison, writings={k: comparison.writings[k] for k in ("direct", "human")})
    ours = ballot(tmp_path / "a.json", comparison, "a", "wwww")
    with pytest.raises(StoryplanError, match="on other stories"):
        count_votes([ours], other)
    with pytest.raises(StoryplanError, match="from different pages"):
        count_votes([ours, ballot(tmp_path / "b.json", other, "b", "wwww")])


def test_a_second_file_of_votes_is_not_taken_for_the_corpus(cli, comparison, tmp_path):
    files = [ballot(tmp_path / f"votes-{each}.json", comparison, each, "wwww") for each in "ab"]
    assert "Put --votes before each" in cli("compare", "--votes", *files, code=1).stderr


def test_the_command_writes_the_table_and_both_pages(cli, tmp_path):
    corpus = write_corpus(tmp_path / "toy.jsonl", {"test": toy_stories(2)})
    table, report, pairs = (tmp_path / name for name in ("t.tex", "r.html", "p.html"))
    chains = ["--stages", "direct", "--stages", "keyword", "--metrics", "nll", "--words", "1:50"]
    cli("compare", corpus, *COUNTING, *chains, "-o", table, "--report", report, "--pairwise", pairs)
    assert r"nll & direct & keyword \\" in table.read_text()
    assert "Tale 1 of the sea." in report.read_text(encoding="utf-8")
    assert "Which story is better?" in pairs.read_text(encoding="utf-8")


JUDGE = """<script>
const seen = [];
for (const choice of ["left", "tie", "right"]) {
  seen.push(element("left").textContent);
  document.querySelector(`[data-choice=${choice}]`).click();
}
element("back").click();
document.querySelector("[data-choice=left]").click();
window.Blob = class { constructor([text]) { document.title = JSON.stringify({seen, text}); } };
URL.createObjectURL = () => "#";
HTMLAnchorElement.prototype.click = () => {};
element("save").click();
</script>"""


@pytest.fixture
def browse(tmp_path):
    """Gives a page's HTML as Chromium has it after loading."""
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not on the path")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'b'}"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def load(html):
        (page := tmp_path / "page.html").write_text(html, encoding="utf-8")
        command = [shutil.which(browser), *flags, page.as_uri()]
        return subprocess.check_output(command, encoding="utf-8")

    return load


def test_a_browser_takes_the_reports_stories_for_text(comparison, browse):
    dom = browse(render(comparison, "report"))
    assert "<b id" not in dom
    assert f"<summary>{escape(MARKUP, quote=False)} 0</summary>" in dom
    assert dom.count("<article>") == 3 * 4


def test_a_judge_votes_and_saves_in_a_browser(comparison, browse, tmp_path):
    dom = browse(render(comparison, "pairwise") + JUDGE)
    saved = json.loads(unescape(re.search("<title>(.*?)</title>", dom, re.S)[1]))
    key, texts = blind_pairs(comparison)
    assert saved["seen"] == [left for left, _ in texts[:3]]
    assert json.loads(saved["text"])["votes"] == {"0": "left", "1": "tie", "2": "left"}
    (tmp_path / "votes.json").write_text(saved["text"])
    wins = 0.5 + sum(key.pairs[number].left != key.baseline for number in (0, 2))
    rate = count_votes([tmp_path / "votes.json"]).rows[1].metrics["win_pct"]
    assert rate.value == pytest.approx(100 * wins / 3)
