"""The worked example: a short model-written story, as a chain's own abstractors see it."""

from pathlib import Path

from storyplan.abstraction.levels import abstract_chain
from storyplan.chain import Chain
from storyplan.layout import lay_out
from storyplan.record import Record
from storyplan.registry import Plugins
from storyplan.segment import Layout
from storyplan.shards.quiet import quiet

#: A prompt, an empty line and the story. Every request holds it, so it is short.
_FILE = Path(__file__).with_name("example.txt")


def worked_example(chain: Chain, plugins: Plugins) -> Layout:
    if not chain.levels:  # With no grammar to show, it could only colour the story.
        return ()
    prompt, story = _FILE.read_text(encoding="utf-8").strip().split("\n\n", 1)
    chain = Chain(tuple(each.for_example() for each in chain.decompositions))
    record = Record(id="example", prompt=prompt, story=story)
    with quiet():
        (record,) = abstract_chain([record], chain, plugins)
    return lay_out(chain, record)
