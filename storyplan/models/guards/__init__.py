"""What `loop_penalty` resists: each guard follows one segment, and prices its next token."""

from typing import Protocol

from storyplan.models.base import Request
from storyplan.models.guards.crowds import CrowdGuard
from storyplan.models.guards.echoes import EchoGuard
from storyplan.models.guards.loops import LoopGuard, plan_breaks
from storyplan.models.tokens import Codec, Encoded
from storyplan.segment import Layout


class Guard(Protocol):
    def add(self, token: int) -> None: ...

    def penalties(self) -> dict[int, float]: ...


def guards_for(request: Request, layout: Layout, before: Encoded, codec: Codec) -> list[Guard]:
    """`before` is the encoded `layout`, which the request's text follows."""
    blank, written, planned = request.blank, list[int](), list[int]()
    for token, owner in zip(before.tokens, before.owners, strict=True):
        segment = layout[owner] if owner >= 0 else None
        if segment and segment.level == blank.level:
            written.append(token)
        # An earlier paragraph's event is no longer a reason to repeat its words.
        elif not (segment and blank.prose) or segment.paragraph in (None, blank.paragraph):
            planned.append(token)
    own: list[Guard]
    if blank.prose:
        own = [LoopGuard(written, planned, codec.words_and_mannerisms), EchoGuard(written, codec)]
    elif request.one_line:  # Lists have no function words that must be spared.
        own = [LoopGuard(written, planned, codec.plain, is_list=True)]
    else:
        breaks = plan_breaks(codec, request.sampling)
        own = [LoopGuard(written, planned, codec.words_and_mannerisms, breaks=breaks)]
    return [*own, CrowdGuard(before.tokens, codec)]
