"""The paragraphs of a finished record, which a person may have edited."""

import re
from itertools import accumulate, takewhile

from storyplan.chain import Chain
from storyplan.errors import StoryplanError
from storyplan.layout import realized_text
from storyplan.placeholders import find_placeholders, restore
from storyplan.record import Record
from storyplan.sentences import ends_on_sentence, split_at

#: In characters: what a mended word or two moves a break by.
_SMALL_EDIT = 25


def passages_of(chain: Chain, record: Record) -> list[str]:
    """The realized text by event, or else by line, each with the white space after it."""
    text = realized_text(chain, record)
    if chain.entity and (found := len(find_placeholders(text))) != len(record.mentions):
        raise StoryplanError(
            f"The {chain.entity.name} level has {found} placeholders for {len(record.mentions)} "
            "mentions. Give each placeholder its entry in `mentions`, in order."
        )
    if chain.entity and restore(text, [each.text for each in record.mentions]) != record.story:
        raise StoryplanError(
            f"The story no longer matches its {chain.entity.name} level, so an edit would be lost. "
            "Make the same edit in both."
        )
    lines = re.findall(r"\s*[^\n]+\s*", text)
    if not chain.interleaved:
        return lines
    events = len(record.levels[chain.interleaved[0].name].split("\n"))
    breaks = _moved(record.breaks, _possible_breaks(text, lines))
    passages = lines if breaks is None or len(breaks) + 1 != events else split_at(text, breaks)
    for plan in chain.interleaved:
        if (events := len(record.levels[plan.name].split("\n"))) != len(passages):
            raise StoryplanError(
                f"The story has {len(passages)} paragraphs and {plan.name} has {events} events, so "
                "they can't be paired. Mend `breaks`, or give each event one line of the story."
            )
    return passages


def _possible_breaks(text: str, lines: list[str]) -> set[int]:
    """Between lines, or in a text of one line between sentences."""
    if len(lines) > 1:
        return set(accumulate(map(len, lines[:-1])))
    spaces = re.finditer(r" +", text)
    return {each.end() for each in spaces if ends_on_sentence(text[: each.start()][-80:])}


def _moved(breaks: list[int], possible: set[int]) -> list[int] | None:
    """An edit moves all later breaks alike. None if it can't be told where to."""
    kept = list(takewhile(possible.__contains__, breaks))
    if not (later := breaks[len(kept) :]):
        return kept
    shifts = [at - later[0] for at in possible if at > max(kept, default=0)]
    shifts = [shift for shift in shifts if {each + shift for each in later} <= possible]
    shifts = [shift for shift in shifts if abs(shift) <= _SMALL_EDIT] or shifts
    return kept + [each + shifts[0] for each in later] if len(shifts) == 1 else None
