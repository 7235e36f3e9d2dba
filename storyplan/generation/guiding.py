"""What the plans ask of the text that comes next."""

from collections.abc import Sequence
from math import ceil

from storyplan.chain import Chain
from storyplan.component import blaming
from storyplan.segment import Layout
from storyplan.targets import Target, match_targets

#: How many phrases of the whole story's plans one paragraph is asked to take, at most.
_SHARE = 2


def story_targets(chain: Chain, context: Layout, story_id: str) -> list[Target]:
    return _targets(chain, context, None, story_id)


def paragraph_targets(
    chain: Chain, context: Layout, story_id: str, paragraph: int, total: int | None
) -> list[Target]:
    """Its own entries' targets, and its share of the phrases that the story still owes."""
    owed = [each for each in story_targets(chain, context, story_id) if each.role == "phrase"]
    places = match_targets(owed, "".join(each.text for each in context if each.prose))
    owed = [target for target, place in zip(owed, places, strict=True) if not place]
    share = min(_SHARE, ceil(len(owed) / (total - paragraph))) if total else _SHARE
    return _targets(chain, context, paragraph, story_id) + owed[:share]


def _targets(chain: Chain, context: Layout, paragraph: int | None, story_id: str) -> list[Target]:
    """Several plans' targets are merged by how far through its own plan each one lies."""
    texts = {each.level: each.text for each in context if each.paragraph == paragraph}
    placed: list[tuple[float, Target]] = []
    for plan in chain.plans if paragraph is None else chain.interleaved:
        with blaming(plan, story_id):
            targets: Sequence[Target] = list(plan.targets(texts[plan.name]))
        placed += [(at / len(targets), target) for at, target in enumerate(targets)]
    return [target for _, target in sorted(placed, key=lambda each: each[0])]
