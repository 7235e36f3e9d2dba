"""A reply as the segment that was asked for, and what is wrong with it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from storyplan.chain import Chain
from storyplan.chat.chatter import answer_in, without_ending, without_markup
from storyplan.chat.transport import Reply
from storyplan.chat.wording import plan_of, word_range
from storyplan.component import blaming
from storyplan.decomposition import Plan
from storyplan.errors import StoryplanError
from storyplan.models.base import Request
from storyplan.models.length import cut_short, whole_entries
from storyplan.placeholders import find_placeholders, mend_generated
from storyplan.segment import End, Segment
from storyplan.sentences import count_words, sentence_ends, shorten

#: A shorter text with no sentence end is the plan said again.
_SHORTEST_VERSE = 20


@dataclass(frozen=True)
class Refusal(Segment):
    """Is given in place of a segment that the model will not write."""

    #: The cause and the fix.
    reason: str = ""


class Answer(NamedTuple):
    #: The reply, less its chatter.
    said: str
    #: The best that can be made of that. Its text may be empty.
    segment: Segment
    #: What to tell the model, if it should try again.
    fault: str
    #: The tokens ran out before the words did.
    lacks_room: bool = False


def read_reply(reply: Reply, request: Request, chain: Chain) -> Answer:
    said, plan = answer_in(reply.text, request.blank.level), plan_of(chain, request.blank)
    lacks_room = reply.end == "cut" and count_words(said) <= request.max_words
    if lacks_room:
        said = said[: max(0, *sentence_ends(said), said.rfind("\n"))].rstrip()
    if not said:
        segment, fault = request.blank, ""
    elif plan:
        segment, fault = _plan(without_markup(said), request, plan)
    else:
        segment, fault = _prose(said, request, chain)
    if lacks_room:
        return Answer(said, replace(segment, end=End.CUT), "The reply was cut off.", True)
    return Answer(said, segment, fault or ("" if segment.text else "The reply held no answer."))


def _plan(text: str, request: Request, plan: Plan) -> tuple[Segment, str]:
    with blaming(plan, ""):
        if (fault := _objection(plan, text)) and (sound := _sound_lines(plan, text)):
            fault = fault if 2 * len(sound) < len(text.splitlines()) else ""
            text = "\n".join(sound)
        if count_words(text) > request.max_words:
            fault = fault or _wrong_length(text, request)
            text = whole_entries(cut_short(request, text).text)
        if request.one_line and "\n" in text:
            fault, text = "It must be on one line.", _repaired(plan, text).partition("\n")[0]
        return replace(request.blank, text=text if _repaired(plan, text) else ""), fault


def _repaired(plan: Plan, text: str) -> str:
    """Empty if it is beyond repair, as any slip is for a plan that can only parse."""
    try:
        return plan.repair(text)
    except StoryplanError:
        return ""


def _objection(plan: Plan, text: str) -> str:
    try:
        plan.check(text)
    except StoryplanError as error:
        return str(error)
    return ""


def _sound_lines(plan: Plan, text: str) -> list[str]:
    """A long plan from a small model nearly always has a slip, which asking again only moves."""
    sound: list[str] = []
    for line in text.splitlines():
        if not _objection(plan, "\n".join([*sound, line])):
            sound.append(line)
    return sound


def _prose(text: str, request: Request, chain: Chain) -> tuple[Segment, str]:
    text, has_ended = without_ending(text)
    if count_words(text) > request.max_words:
        return cut_short(request, shorten(text, request.max_words)), _wrong_length(text, request)
    is_last = has_ended or request.blank.paragraph is None
    segment = replace(request.blank, text=text, end=End.STOP if is_last else End.NEXT)
    if count_words(text) < request.min_words:
        return segment, _wrong_length(text, request)
    if count_words(text) < _SHORTEST_VERSE and not sentence_ends(text):
        return segment, "It must be prose, in full sentences."
    if request.one_line and "\n" in text:
        return segment, "It must be one paragraph."
    if chain.entity and not (request.blank.paragraph or find_placeholders(mend_generated(text))):
        return segment, "It must call its characters ent0, ent1 and so on."
    return segment, ""


def _wrong_length(text: str, request: Request) -> str:
    return f"It has {count_words(text)} words, and must have {word_range(request)}."
