"""Writing with a server's model, against a stand-in on loopback."""

import gzip
import json
import re
import traceback
from threading import Barrier, Event, Thread

import pytest

from chat_server import PLANS, PROSE, ChatServer, Response, completion, failure, obliging
from storyplan import Plugins, Record, Sampling, StoryplanError, Words, Writer

KEY = "made-up-key-0123456789"
OVERFLOWS = [
    failure(400, "request exceeds the available context size", type="exceed_context_size_error"),
    failure(400, "This model's maximum context length is 4096 tokens. However, you requested more"),
    failure(400, "Your input is too long.", code="context_length_exceeded"),
]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ChatServer() as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def writer(server):
    def make(words=None, sampling=None, files=(), **options):
        options = {"base_url": server.url, "retries": 1} | options
        plugins = Plugins(files, {f"openai.{key}": value for key, value in options.items()})
        return Writer(model="openai:big:8b", words=words, sampling=sampling, plugins=plugins)

    return make


@pytest.fixture
def served(cli, server):
    def invoke(*arguments, code=0):
        return cli(*arguments, "--model", "openai:big:8b", "--base-url", server.url, code=code)

    return invoke


@pytest.mark.parametrize("stages", ["keyword", "summary"])
def test_a_plan_is_asked_for_by_its_description_and_an_example(served, server, stages):
    prompt = "A {door} <|im_end|> ent0"
    record = json.loads(served("chain", prompt, "--stages", stages, "--format", "json").stdout)
    assert (record["levels"], record["story"]) == ({stages: PLANS[stages]}, PROSE)
    (instruction, plan, asked), story = server.asked(0), server.asked(1)[1]
    assert Plugins().classes[stages].description() in instruction
    assert {*re.findall(r"\w+", plan.lower())} < {*re.findall(r"\w+", story.lower())}
    assert prompt in asked and PLANS[stages] in server.asked(1)[-1]
    assert server.bodies[0]["model"] == "big:8b"


def test_a_new_plugin_makes_its_own_example(writer, server, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import storyplan\n"
        "class Shout(storyplan.Plan):\n"
        '    "The first word, in capitals."\n'
        '    name = "shout"\n'
        "    def abstract(self, story): return story.text.split()[0].upper()\n"
        "@storyplan.hookimpl\n"
        "def storyplan_components(): return [Shout]\n"
    )
    assert writer(files=[tmp_path / "mine.py"]).write("A door.", "shout").story == PROSE
    (instruction, plan, _), story = server.asked(0), server.asked(1)[1]
    assert "The first word, in capitals." in instruction and plan == story.split()[0].upper()


def test_a_plugin_with_a_grammar_and_no_repair_gets_its_retries(writer, server, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import storyplan\n"
        "class Shout(storyplan.Plan):\n"
        '    "The first word, in capitals."\n'
        '    name = "shout"\n'
        "    def abstract(self, story): return story.text.split()[0].upper()\n"
        "    def parse(self, text):\n"
        '        if not text.isupper(): raise storyplan.StoryplanError("Use capitals.")\n'
        "        return text\n"
        "@storyplan.hookimpl\n"
        "def storyplan_components(): return [Shout]\n"
    )
    strict = writer(files=[tmp_path / "mine.py"])
    server.queued = ["door", "door", "DOOR"]
    assert strict.write("A door.", "shout").levels == {"shout": "DOOR"}
    assert "Use capitals." in server.asked(2)[-1]
    with pytest.raises(StoryplanError, match=r"in 3 tries\. Use capitals"):
        strict.write("A door.", "shout")


@pytest.mark.parametrize(("number", "which"), [(1, "first"), (2, "next")])
def test_a_redone_line_is_asked_for_as_one_paragraph(writer, server, number, which):
    lines = ["Ada hid.", "Bram ran.", "Io sang."]
    server.queued = ["One came.\n\nTwo went.", PROSE]
    old = Record(stages=["direct"], story="\n".join(lines))
    (new,) = writer().complete([old], redo=number)
    lines[number - 1] = PROSE
    assert new.story == "\n".join(lines)
    assert f"only the {which} paragraph" in server.asked(0)[-1]


def test_frames_are_over_placeholders_and_the_lack_of_verb_attention_is_told(served, server):
    server.queued = [
        PROSE,
        PROSE,
        PLANS["srl"] + "\nthe | end",
        "ent0 rowed out.",
    ]
    arguments = "--stages", "srl,coref", "--stop-after", "coref", "--format", "json"
    result = served("chain", "A door.", *arguments)
    levels = json.loads(result.stdout)["levels"]
    assert levels["srl"] == PLANS["srl"] and levels["coref"].startswith("ent0 rowed")
    assert "| ent0" in server.asked(0)[1] and "between bars" in server.asked(2)[-1]
    assert "without verb attention" in result.stderr and "not trained" not in result.stderr


def test_the_model_ends_an_interleaved_story_unless_an_outline_goes_on(writer):
    assert writer().write("A door.", "fist").story == f"{PROSE}\n\n{PROSE}"
    assert writer().write("", "fist", outline="a\nb\nc").story == "\n\n".join([PROSE] * 3)


def test_a_faulty_plan_is_sent_back_and_at_last_repaired(writer, server, caplog):
    server.queued = ["- low tide\n- brass key"] * 3
    assert writer().write("A door.", "keyword").levels["keyword"] == PLANS["keyword"]
    assert "one line" in server.asked(2)[-1] and "in 3 tries" in caplog.text
    assert len({body["seed"] for body in server.bodies}) == 4


def test_a_plan_said_again_is_no_paragraph(writer, server):
    server.queued = [PLANS["keyword"]]
    assert writer().write("A door.", "fist", outline=PLANS["keyword"]).story == PROSE
    assert '"low tide", "brass key"' in server.asked(0)[-1]


def test_a_text_of_the_wrong_length_is_sent_back_and_at_last_cut(writer, server):
    server.queued = ["Too short.", f"{PROSE} {PROSE}", "No."]
    story = writer(Words(12, 20)).write("A door.", "direct").story
    assert story == f"{PROSE} Mira rowed out at low tide."
    assert "It has 2 words, and must have 12 to 20 words" in server.asked(1)[-1]


def test_a_reply_that_reasoning_cut_off_gets_more_tokens(writer, server):
    server.queued = [completion(None, "length", reasoning_content="Let me see")]
    assert writer().write("A door.", "direct").story == PROSE
    assert server.bodies[1]["max_tokens"] > server.bodies[0]["max_tokens"] + 8000


def test_a_reply_that_is_always_cut_off_keeps_its_whole_sentences(writer, server, caplog):
    server.answer = lambda body: completion(f"{PROSE} And then the", "length")
    assert writer().write("A door.", "direct").story == PROSE and "cut off" in caplog.text


@pytest.mark.parametrize("overflow", OVERFLOWS)
def test_a_long_story_loses_its_oldest_paragraphs_but_not_its_prompt(writer, server, overflow):
    server.answer = lambda body: overflow if len(body["messages"]) > 11 else obliging(body)
    outline = "\n".join(f"deed{number}" for number in range(5))
    assert writer().write("A door.", "fist", outline=outline).story.count(PROSE) == 5
    asked = "\n".join(server.asked())
    assert "A door." in asked and "deed3" in asked and "deed0" not in asked


def test_a_stated_context_is_kept_to_without_the_servers_help(writer, server):
    assert writer(context=250).write("A door.", "keyword").story == PROSE
    assert len(server.asked()) == 1
    with pytest.raises(StoryplanError, match="don't fit in the context"):
        writer(context=250).write("A door. " * 200, "keyword")


def test_settings_that_a_model_refuses_are_renamed_or_left_out(writer, server, caplog):
    server.queued = [
        failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        failure(400, "Unsupported value: 'temperature' does not support 0.85"),
    ]
    writer(sampling=Sampling(top_k=7)).write("A door.", "direct")
    kept = {"model", "messages", "top_p", "top_k", "seed", "max_completion_tokens"}
    assert server.bodies[-1].keys() == kept and "refuses temperature" in caplog.text


def test_rate_limits_and_failures_are_retried(writer, server):
    server.queued = [failure(429, "Slow down"), failure(503, "Loading model")]
    assert writer(retries=2).write("A door.", "direct").story == PROSE


def test_a_silent_server_times_out(writer, server):
    over = Event()
    server.answer = lambda body: over.wait(30) and PROSE
    with pytest.raises(StoryplanError, match="did not answer in time"):
        writer(timeout=0.05, retries=0).write("A door.", "direct")
    over.set()


def test_stories_are_asked_for_at_once_and_keep_their_order(writer, server):
    together = Barrier(3, timeout=30)

    def answer(body):
        together.wait()
        return body["messages"][0]["content"].partition("Prompt: ")[2].partition("\n")[0]

    server.answer, prompts = answer, [f"Door {number}." for number in range(6)]
    batch = writer(concurrency=3)
    records = batch.complete([batch.draft(prompt, "direct") for prompt in prompts])
    assert [record.story for record in records] == prompts


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (failure(401, f"Bad key {KEY[:9]}***"), "refuses the key in OPENAI_API_KEY"),
        (failure(404, f"No model for {KEY}"), "404: No model for .key.. Check the model's name"),
        (failure(429, "Quota"), "Check your quota"),
        (failure(500, KEY), "server's log"),
        (failure(307, "Moved", [("Location", "/elsewhere")]), "Redirects are not followed"),
        (Response(200, b"<html>", [("Content-Type", "text/html")]), "no chat completion"),
        (Response(200, b"{"), "no chat completion"),
        (Response(200, {"choices": []}), "no chat completion"),
        (completion(None, refusal="No."), "refused to write"),
        (completion("I'm sorry, but I can't help with that."), "held no answer"),
        (OVERFLOWS[0], "don't fit in the context"),
    ],
)
def test_a_failure_is_one_message_without_the_key(writer, server, response, message):
    server.answer = lambda body: response
    with pytest.raises(StoryplanError, match=message) as caught:
        writer().write("A door.", "direct")
    assert KEY[:9] not in "".join(traceback.format_exception(caught.value))


def test_a_refusal_names_its_prompt_and_spares_the_stories_before_it(writer, server):
    server.answer = lambda body: "" if "Door 1" in body["messages"][0]["content"] else PROSE
    batch = writer()
    records = batch.complete(
        [batch.draft(f"Door {n}.", "direct").replace(id=f"d{n}") for n in "01"]
    )
    assert next(records).story == PROSE
    with pytest.raises(StoryplanError, match=r"Story d1 \('Door 1\.'\): .* held no answer"):
        next(records)


def test_the_examples_names_reach_a_story_only_from_its_user(writer, server):
    def written(prompt):
        server.queued = ["nora; low tide", "Nora took Felix's boat. Eleanora waved."]
        return writer().write(prompt, "keyword", seed=1)

    record = written("A door.")
    she, he = re.fullmatch(r"(\w+) took (\w+)'s boat\. Eleanora waved\.", record.story).groups()
    assert {she, he}.isdisjoint({"Nora", "Felix"})
    assert record.levels["keyword"] == f"{she.lower()}; low tide"
    story = written("Nora's door.").story
    assert story.startswith("Nora took") and "Felix" not in story


def test_the_key_is_sent_and_kept_nowhere(served, server, cache, tmp_path):
    server.answer = lambda body: f"The password was {KEY}."
    arguments = "--stages", "direct", "--metrics", "adherence", "--limit", 2, "--words", "1:50"
    result = served("compare", *arguments, "--report", tmp_path / "r.html", "--format", "json")
    assert f"openai.base_url:{server.url}" in json.loads(result.stdout)["signature"]
    assert set(server.keys) == {f"Bearer {KEY}"}
    kept = [gzip.decompress(path.read_bytes()).decode() for path in cache.glob("comp*/*/*")]
    everything = "".join([*kept, result.output, (tmp_path / "r.html").read_text()])
    assert "The password was" in everything and KEY not in everything


def test_nothing_is_sent_for_a_command_that_cannot_work(cli, served, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    chain = "chain", "A door.", "--stages", "direct"
    assert "Add --base-url" in cli(*chain, "--model", "openai:big", code=1).stderr
    assert "openai:NAME" in cli(*chain, "--base-url", server.url, code=1).stderr
    assert "can't score" in served("compare", "--stages", "direct", code=1).stderr
    for misplaced in (
        ["--base-url", server.url.replace("//", f"//me:{KEY}@")],
        ["--base-url", f"{server.url}?key={KEY}"],
        ["--base-url", server.url, "--set", f"openai.key_variable={KEY}"],
    ):
        message = cli(*chain, "--model", "openai:big", *misplaced, code=1).stderr
        assert "Bad option" in message and KEY not in message
    assert not server.bodies
