import os
import signal
import sys
from unittest.mock import Mock

import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from storyplan import (
    Mention,
    Record,
    Sampling,
    StoryplanError,
    Words,
    Writer,
    read_records,
    realized_text,
    write_records,
)
from storyplan.cast import write_cast
from storyplan.cast.mentioned import mentioned_cast
from storyplan.generation.editor import Choice
from storyplan.markdown import document
from storyplan.sentences import split_at

PROMPT = "Tale 7 of the sea."
EVENTS = "brass key\ntorn map\nsilver bell"


@pytest.fixture(scope="module")
def writer(run):
    return Writer(run)


@pytest.fixture(scope="module")
def story(writer):
    return writer.write(PROMPT, "fist", outline=EVENTS, seed=0)


def paragraphs(record):
    return split_at(record.story, record.breaks)


def redone(writer, record, number, seed=9):
    (new,) = writer.complete([record], redo=number, seed=seed)
    return new


class Scripted:
    def __init__(self, *answers):
        self.answers, self.seen, self.drafts = list(answers), [], []

    def review(self, plan):
        self.seen.append(plan.text)
        return self.answers.pop(0) or plan.text

    def keep(self, draft):
        self.drafts.append(draft)


def test_dots_let_the_model_go_on_past_an_outline(writer):
    record = writer.write(PROMPT, "fist", outline="1. brass key\n2. torn map\n…", seed=0)
    events = record.levels["fist"].split("\n")
    assert events[:2] == ["brass key", "torn map"]
    assert len(events) == len(paragraphs(record)) > 2
    assert "..." not in events


def test_a_short_story_gets_a_short_plan(base, monkeypatch):
    # Mending would split a random model's words at their marks.
    monkeypatch.setattr("storyplan_plugins.keyword.Keyword.repair", lambda _, text: text)
    writer = Writer(model=base, words=Words(10, 30))
    plan = writer.write(PROMPT, "keyword", stop_after="keyword", seed=0).levels["keyword"]
    assert 0 < len(plan.split()) <= 6


@pytest.mark.parametrize("number", [1, 2, 3])
def test_redo_changes_one_paragraph(writer, story, number):
    new = redone(writer, story, number)
    same = [a == b for a, b in zip(paragraphs(story), paragraphs(new), strict=True)]
    assert same == [at != number for at in (1, 2, 3)]
    assert new.levels == story.levels


def test_redo_follows_an_edited_event_and_keeps_edits_to_the_text(writer, story):
    edited = story.replace(
        levels={"fist": EVENTS.replace("torn map", "old ledger")}, story="Well. " + story.story
    )
    first, second, third = paragraphs(redone(writer, edited, 2))
    assert (first, third) == ("Well. " + paragraphs(story)[0], paragraphs(story)[2])
    assert "old ledger" in second


@pytest.mark.parametrize("added", ["Oh. ", "A long first sentence was added to this story. " * 3])
def test_redo_finds_events_of_several_lines_after_an_edit(writer, added):
    parts = [
        'Mira hid.\n\n"Where are you now, my dearest friend?"\n\n',
        "Ada ran far away.\n\n",
        "Bram sang.",
    ]
    breaks = [len(parts[0]), len(parts[0] + parts[1])]
    old = Record(levels={"fist": EVENTS}, story=added + "".join(parts), breaks=breaks)
    first, second, third = paragraphs(redone(writer, old, 2))
    assert (first, third) == (added + parts[0], parts[2])
    assert second != parts[1]


def test_redo_without_events_takes_a_line_and_its_targets(writer, monkeypatch):
    model = writer.pipelines.model(writer.pipelines.run)
    monkeypatch.setattr(model, "generate", generate := Mock(wraps=model.generate))
    text = "Mira opened the brass key.\n\nAda buried the torn map.\nBram hid."
    old = Record(
        prompt=PROMPT, stages=["keyword"], levels={"keyword": "brass key; torn map"}, story=text
    )
    first, gap, new, last = redone(writer, old, 2).story.split("\n")
    assert (first, gap, last) == ("Mira opened the brass key.", "", "Bram hid.")
    (request,) = generate.call_args.args[0]
    assert [each.text for each in request.targets] == ["torn map"]
    assert new != "Ada buried the torn map."


def test_redo_keeps_the_other_paragraphs_mentions(run, extras):
    old = Record(
        stages=["names"],
        levels={"names": "ent0 hid.\n\nent1 ran.\n\nent0 sang to ent1."},
        mentions=[Mention(entity=f"ent{n % 2}", text=["Io", "Ulf"][n % 2]) for n in range(4)],
        story="Io hid.\n\nUlf ran.\n\nIo sang to Ulf.",
    )
    writer = Writer(run, plugins=extras())
    new = redone(writer, old, 2)
    assert new.story.startswith("Io hid.\n\n")
    assert new.story.endswith("\n\nIo sang to Ulf.")
    assert realized_text(writer.chain("names"), new) != old.levels["names"]
    with pytest.raises(StoryplanError, match="an edit would be lost"):
        redone(writer, old.replace(story="Oh. " + old.story), 2)
    with pytest.raises(StoryplanError, match="in `mentions`"):
        redone(writer, old.replace(mentions=old.mentions[1:]), 2)


def test_a_story_gives_its_cast_to_the_new_paragraph():
    words = [(0, "Mira's"), (0, "her"), (1, "he"), (2, "Ada and Bram"), (3, "Mira")]
    cast = mentioned_cast(Mention(entity=f"ent{n}", text=text) for n, text in words)
    assert write_cast(cast) == "ent0 = Mira (she)\nent1 = the man (he)"


def test_what_cannot_be_redone_is_refused(writer, story):
    for record, number, message in [
        (story, 4, "no paragraph 4. Give 1 to 3"),
        (story.replace(story=None), 1, "Only a finished"),
        (story.replace(levels={"fist": "brass key"}), 1, "paragraphs and fist has 1"),
    ]:
        with pytest.raises(StoryplanError, match=message):
            redone(writer, record, number)


def test_an_editor_accepts_edits_redraws_and_ends(writer):
    editor = Scripted(None, "old  ledger", Choice.REDRAW, None, Choice.END)
    draft = writer.draft(PROMPT, "fist", EVENTS + "\nsalt barrel")
    (record,) = writer.complete([draft], editor=editor, seed=0)
    assert record.levels["fist"].split("\n") == ["brass key", "old ledger", editor.seen[3]]
    assert editor.seen[3] != "silver bell"
    assert len(paragraphs(record)) == 3


def test_every_draft_that_an_editor_keeps_leads_to_the_same_story(writer, story):
    editor = Scripted(None, None, None)
    list(writer.complete([writer.draft(PROMPT, "fist", EVENTS)], editor=editor, seed=0))
    assert {len(each.kept_paragraphs) for each in editor.drafts} == {0, 1, 2, 3}
    for draft in editor.drafts:
        assert next(writer.complete([draft], seed=0)) == story


def test_an_event_that_is_edited_to_a_question_mark_is_invented(writer):
    editor = Scripted("?", None)
    (record,) = writer.complete([writer.draft(PROMPT, "fist", "salt")], editor=editor, seed=0)
    assert record.levels["fist"] == editor.seen[1] != "salt"


def test_a_draft_holds_no_text_that_its_edited_plan_made_stale(run, extras):
    old = Record(stages=["keyword", "names"]).with_levels({"keyword": "a", "names": "ent0 hid."})
    editor = Scripted("torn map")
    list(Writer(run, plugins=extras()).complete([old], editor=editor, stop_after="keyword"))
    assert [each.levels for each in editor.drafts] == [old.levels, {"keyword": "torn map"}]


def test_a_draft_is_not_replaced_by_its_plan_alone(cli, run, tmp_path):
    draft = Record(stages=["fist"], levels={"fist": EVENTS}, kept_paragraphs=["Mira hid."])
    write_records([draft], path := tmp_path / "draft.yaml")
    cli("chain", "--run", run, "--from", path, "--stop-after", "fist", "-o", path, code=1)
    assert list(read_records(path)) == [draft]


def test_rules_and_empty_bullets_are_no_events(writer):
    draft = writer.draft(PROMPT, "fist", "# Act 1\n- brass key\n-\n\n---\n* * *\n- ?\n")
    assert draft.levels == {"fist": "brass key\n?"}


def test_a_slip_in_a_review_is_offered_again(writer):
    editor = Scripted("ran | Mira\n| door", "ran | Mira")
    draft = writer.draft(PROMPT, "srl", "hid | Ada")
    (record,) = writer.complete([draft], editor=editor, stop_after="srl")
    assert editor.seen == ["hid | Ada", "ran | Mira\n| door"]
    assert record.levels == {"srl": "ran | Mira"}


def test_a_slip_is_reported_with_its_line_in_the_file(cli, run, tmp_path):
    (plan := tmp_path / "plan.yaml").write_text(
        "prompt: A door.\nlevels:\n  srl: |-\n    ran | Mira | door\n\n    | door\n"
    )
    assert f"{plan}, line 6: " in cli("chain", "--run", run, "--from", plan, code=1).stderr


def test_a_slip_that_a_draft_kept_is_reported_with_its_line(cli, writer, run, tmp_path):
    editor = Scripted("ran | Mira\n| door", Choice.END)
    list(writer.complete([writer.draft(PROMPT, "srl", "hid | Ada")], editor=editor))
    write_records(editor.drafts[-1:], saved := tmp_path / "draft.yaml")
    line = saved.read_text().split("\n").index("    | door") + 1
    result = cli("chain", "--run", run, "--from", saved, "--stop-after", "srl", code=1)
    assert f"{saved}, line {line}: " in result.stderr


def test_no_targets_are_sought_without_guidance(run, monkeypatch):
    def story(guidance):
        writer = Writer(run, words=Words(5, 20), sampling=Sampling(guidance=guidance))
        monkeypatch.setattr(type(writer.chain("fist").interleaved[0]), "targets", lambda *_: 1 / 0)
        return writer.write(PROMPT, "fist", outline="brass key", seed=0).story

    assert story(0)
    with pytest.raises(StoryplanError, match="ZeroDivisionError"):
        story(1)


@pytest.mark.usefixtures("story")  # It has converted the model, so the command needs no torch.
def test_interactive_mode_in_a_terminal_loses_nothing_on_ctrl_c(cli, run, tmp_path):
    (tmp_path / "outline.txt").write_text(EVENTS)
    command = ["-m", "storyplan", "chain", "--run", str(run), "--interactive", "--seed", "0"]
    terminal = pexpect.spawn(
        sys.executable,
        [*command, "--outline", "outline.txt", PROMPT],
        cwd=tmp_path,
        env=os.environ,
        # A test run in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        timeout=120,
        encoding="utf-8",
    )
    for shown, answer in [("brass key", ""), ("torn map", "e"), ("Type it anew", "old ledger")]:
        terminal.expect_exact(shown)
        terminal.sendline(answer)
    terminal.expect(r"fist 3.*silver bell.*e\(n\)d")
    terminal.sendintr()
    terminal.expect_exact("--from story.draft-1.yaml")
    assert terminal.wait() == 1

    (draft,) = read_records(saved := tmp_path / "story.draft-1.yaml")
    assert draft.levels["fist"] == "brass key\nold ledger\nsilver bell"
    cli("chain", "--run", run, "--from", saved, "-o", tmp_path / "story.json")
    (record,) = read_records(tmp_path / "story.json")
    assert [each.strip() for each in paragraphs(record)[:2]] == draft.kept_paragraphs
    assert len(paragraphs(record)) == 3


def test_markdown_has_the_title_the_story_and_then_the_plan(tmp_path):
    record = Record(prompt="A *door*", levels={"fist": "a; b\nc"}, story="One.\n\n- Two")
    write_records([record], tmp_path / "story.md")
    expected = "# A \\*door\\*\n\nOne.\n\n\\- Two\n\n## fist\n\na; b  \nc\n"
    assert (tmp_path / "story.md").read_text() == expected


@given(st.text("a1 \n\t.)-+=:#*_`[]<>|&\\!~", max_size=30))
def test_a_story_stays_text_in_markdown(text):
    tokens = MarkdownIt("js-default").parse(document([("story", text)]))
    assert {each.type for each in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    parts = [part for each in tokens for part in each.children or []]
    assert {each.type for each in parts} <= {"text", "hardbreak"}
    assert " ".join(each.content for each in parts).split() == text.split()
