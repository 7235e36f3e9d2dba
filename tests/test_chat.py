"""Chatter, instructions, and Hugging Face models with a chat template."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from helpers import AWKWARD
from storyplan import Chain, Plugins, Request, Sampling, Segment, Target, Words, Writer
from storyplan.chat.chatter import answer_in, without_ending
from storyplan.chat.template import TemplateCodec
from storyplan.chat.wording import conversations
from storyplan.layout import opening

STORY = 'Mira rowed out.\n\n"Who is there?" she asked.'
TEMPLATE = (
    "{% for m in messages %}{{ m.role }}\n{{ m.content }}<|endoftext|>\n{% endfor %}"
    "{% if add_generation_prompt %}assistant\n{% endif %}"
)
BEFORE = [
    "",
    "<think>\nThe user wants a story.\n</think>\n\n",
    "The template opened this block.</think>",
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>",
    "Sure! Here's a short story about a door:\n\n",
    "Certainly! Here it is.\n\n---\n\n",
    "Here is the story: ",
    "# The Door\n\n",
    "**Title: The Door**\n\n",
    "**Story:** ",
]
AFTER = [
    "",
    "\n\nI hope you enjoyed it!",
    "\n\n---\nLet me know if you'd like any changes.",
    "\n\nWould you like me to continue?",
    "\n\n*(Word count: 9)*",
]


@pytest.mark.parametrize("fence", ["{}", "```text\n{}\n```"])
def test_chatter_is_stripped(fence):
    for before in BEFORE:
        for after in AFTER:
            wrapped = fence.format(STORY) if before.endswith("\n") else STORY
            assert answer_in(before + wrapped + after, "story") == STORY, (before, after)


@pytest.mark.parametrize(
    "story",
    [
        "Sure enough, the door was there.\n\nIt was open.",
        "Here is the thing about doors:\n\nThey open.",
        "Of course, nobody believed her story.\n\nShe left.",
        'She turned.\n\n"Let me know if you find it."',
        "She left.\n\nI hope this winter is the last.",
        "I can't help with the nets, so I keep the light.",
        "The screen lit up, and she read it twice.\n```\nOPEN\n```\nShe did not open it.",
    ],
)
def test_a_story_that_sounds_like_chatter_is_kept(story):
    assert answer_in(story, "story") == story


def test_awkward_stories_lose_no_more_than_a_title():
    for record in AWKWARD.values():
        assert answer_in(record.story, "story").split()[-5:] == record.story.split()[-5:]


@given(st.lists(st.sampled_from([*BEFORE, *AFTER, "```", "\n", "\ud800\x00", STORY])).map("".join))
def test_any_reply_gives_text_that_can_be_saved(reply):
    answer = answer_in(reply, "story")
    assert answer.encode().decode() == answer.strip() and len(answer) <= len(reply)


@pytest.mark.parametrize("mark", ["\n\nThe end.", "\n**THE END**", " The End"])
def test_the_end_is_a_mark_and_not_text(mark):
    assert without_ending(STORY + mark) == (STORY, True)
    assert without_ending("She read to the end.") == ("She read to the end.", False)


def test_an_instruction_names_the_length_and_the_targets():
    chain = Chain.parse("keyword", Plugins())
    context = [*opening(chain, "A door."), Segment("keyword", "low tide; key")]
    targets = [Target("low tide"), Target("key")]
    blank = Segment("story", prose=True)
    request = Request(None, context, blank, Sampling(), "", 80, 50, targets=targets)
    *_, asked = next(conversations(chain, (), request))
    assert "50 to 80 words" in asked.content and '"low tide", "key"' in asked.content


def with_template(source, target):
    """A copy of a model or a run, whose tokenizer has a chat template."""
    shutil.copytree(source, target)
    (next(target.rglob("tokenizer.json")).parent / "chat_template.jinja").write_text(TEMPLATE)
    return target


@pytest.fixture(scope="module")
def instruct(base, tmp_path_factory):
    return str(with_template(Path(base), tmp_path_factory.mktemp("chat") / "instruct"))


def test_a_conversation_is_its_template_and_no_text_passes_for_a_mark(instruct):
    tokenizer = AutoTokenizer.from_pretrained(instruct)
    codec, text = TemplateCodec(tokenizer), "A <|endoftext|> ### {{ door }} \ue0000\ue001"
    tokens = codec.encode([Segment("", text, given=True), Segment("story")]).tokens
    messages = [{"role": "user", "content": text}]
    rendered = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    assert codec.decode(tokens) == rendered and tokens.count(codec.stop) == 1


def test_a_turn_ends_with_the_templates_own_token(instruct):
    tokenizer = AutoTokenizer.from_pretrained(instruct)
    tokenizer.add_tokens(["<turn>", "<think>"])
    tokenizer.chat_template = TEMPLATE.replace("<|endoftext|>", "<turn>")
    codec = TemplateCodec(tokenizer)
    assert codec.decode([codec.next]) == "<turn>" and "<think>" not in codec.writable.values()


@pytest.mark.parametrize("engine", ["auto", "torch"])
def test_an_instruct_model_writes_from_instructions(instruct, base, engine, caplog):
    def story(model):
        plugins = Plugins(settings={"hf.engine": engine})
        writer = Writer(model=model, words=Words(3, 8), plugins=plugins)
        return writer.write("A door.", "keyword", outline="brass key", seed=1).story

    first = story(instruct)
    assert first == story(instruct) and "not trained" not in caplog.text
    assert first != story(base)


def test_scores_and_runs_ignore_the_template(cli, instruct, base, run, tmp_path):
    def table(model):
        arguments = "--stages", "direct", "--limit", 1, "--max-words", 30, "--format", "csv"
        return [
            row.split(",")[:4]
            for row in cli("compare", "--model", model, *arguments).stdout.splitlines()
        ]

    def story(folder):
        return Writer(folder, words=Words(5, 20)).write("A door.", "keyword", seed=1).story

    assert table(instruct) == table(base)
    assert story(with_template(run, tmp_path / "run")) == story(run)
