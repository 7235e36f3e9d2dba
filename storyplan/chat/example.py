"""The worked example: a short model-written story, as a chain's own abstractors see it."""

import re
from pathlib import Path
from random import Random

from storyplan.abstraction.levels import abstract_chain
from storyplan.chain import Chain
from storyplan.layout import lay_out
from storyplan.models.base import Request
from storyplan.quiet import quiet
from storyplan.record import Record
from storyplan.registry import Plugins
from storyplan.segment import Layout

#: A prompt, an empty line and the story. Every request holds it, so it is short.
_FILE = Path(__file__).with_name("example.txt")
#: Its characters, each with the names that may take that one's place.
_STAND_INS = {
    "Nora": ("Alma", "Beatriz", "Edith", "Hana", "Imogen", "Leila", "Marit", "Priya", "Zofia"),
    "Felix": ("Anders", "Conrad", "Dario", "Emeka", "Hugo", "Kenji", "Milos", "Omar", "Rafael"),
}


def worked_example(chain: Chain, plugins: Plugins) -> Layout:
    if not chain.levels:  # With no grammar to show, it could only colour the story.
        return ()
    prompt, story = _FILE.read_text(encoding="utf-8").strip().split("\n\n", 1)
    chain = Chain(tuple(each.for_example() for each in chain.decompositions))
    record = Record(id="example", prompt=prompt, story=story)
    with quiet():
        (record,) = abstract_chain([record], chain, plugins)
    return lay_out(chain, record)


def without_borrowed_names(reply: str, example: Layout, request: Request) -> str:
    """A small model names its characters after the example's, and would again if asked anew."""
    given = [each for each in request.context if each.given]
    # The command's seed and the prompt, so that a name stays the same through a story.
    random = Random(f"{request.seed.partition('/')[0]}/{[each.text for each in given]}")
    for name, others in _STAND_INS.items():
        other = random.choice([each for each in others if not _holds(given, each)] or others)
        if _holds(example, name) and not _holds(request.context, name):
            for case in str.title, str.lower, str.upper:
                reply = re.sub(rf"\b{case(name)}\b", case(other), reply)
    return reply


def _holds(layout: Layout, name: str) -> bool:
    return any(re.search(rf"\b{name}\b", each.text, re.IGNORECASE) for each in layout)
