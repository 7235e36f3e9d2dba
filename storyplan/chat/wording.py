"""A layout as a conversation.

Only the level that is asked for is the assistant's, and the user tells it the others. A small model
imitates its last reply, and would give a list for a story, or prose for a plan.
"""

from collections.abc import Iterator

from storyplan.chain import Chain
from storyplan.chat.transport import Message
from storyplan.decomposition import Plan
from storyplan.layout import PROMPT
from storyplan.models.base import Request
from storyplan.segment import End, Layout, Segment
from storyplan.sentences import count_words

_THE_END = "The end."
# Some chat templates refuse a system message, so this opens the user's first.
_RULES = "We write stories step by step. Reply with only what is asked for, in plain text."
_ANOTHER = "Now a different story, about other people."
_PLACEHOLDERS = "Write the placeholders ent0, ent1 and so on instead of names."
#: A longer list only says the plan again.
_MOST_TARGETS = 20


def conversations(
    chain: Chain, example: Layout, request: Request, *, is_guided: bool = False
) -> Iterator[list[Message]]:
    """The whole conversation, and then ever shorter ones, for a context that can't hold it.

    The oldest paragraphs go first, then the example. The prompt and the plans always stay.
    A model that `is_guided` is told no targets and no plan's length: they confuse a small one.
    """
    example, now = _as_far_as(request.blank, example), request.blank.paragraph or 0

    def conversation(shown: Layout, paragraphs: int) -> list[Message]:
        kept = (
            s for s in request.context if s.paragraph is None or s.paragraph >= now - paragraphs
        )
        return list(_messages(chain, [*shown, *kept], request, is_guided))

    paragraphs = now
    while paragraphs > 1:
        yield conversation(example, paragraphs)
        paragraphs //= 2
    if example:
        yield conversation(example, paragraphs)
    yield conversation((), paragraphs)
    if paragraphs:
        yield conversation((), 0)


def correction(request: Request, reply: str, fault: str) -> list[Message]:
    again = f"{fault} Write it again, and reply with nothing else."
    return [Message("assistant", reply, request.blank.level), Message("user", again)]


def word_range(request: Request) -> str:
    least, most = request.min_words, request.max_words
    return f"{least} to {most} words" if 1 < least < most else f"at most {most} words"


def plan_of(chain: Chain, segment: Segment) -> Plan | None:
    return next((plan for plan in chain.all_plans if plan.name == segment.level), None)


def _as_far_as(blank: Segment, example: Layout) -> Layout:
    ends = (at + 1 for at, each in enumerate(example) if each.level == blank.level)
    return example[: max(ends, default=0)]


def _messages(chain: Chain, layout: Layout, request: Request, is_guided: bool) -> Iterator[Message]:
    lines, seen = list[str](), set[str]()
    for segment in [*layout, request.blank]:
        plan, is_new = plan_of(chain, segment), segment.level not in seen
        seen.add(segment.level)
        if segment.level == layout[0].level:  # A story opens by naming its chain.
            lines += _rules(chain) if is_new else [_ANOTHER]
        elif segment.level == PROMPT:
            lines.append(f"Prompt: {segment.text}")
        elif segment.given:  # The rules do the primer's work.
            continue
        elif segment.level != request.blank.level:
            about = f" ({plan.description().rstrip('.')})" if plan and is_new else ""
            lines.append(f"{_subject(chain, segment).capitalize()}{about}: {segment.text.strip()}")
        else:
            asked = request if segment is request.blank else None
            if plan:
                words = _for_plan(
                    _subject(chain, segment), plan, None if is_guided else asked, is_new
                )
            else:
                words = _for_prose(chain, segment, asked, is_guided)
            yield Message("user", "\n".join([*lines, " ".join(words)]))
            lines = []
            if not asked:
                yield _as_reply(segment, request)


def _rules(chain: Chain) -> list[str]:
    return [_RULES, f"{chain.entity.description()} {_PLACEHOLDERS}"] if chain.entity else [_RULES]


def _subject(chain: Chain, segment: Segment) -> str:
    number = None if segment.paragraph is None else segment.paragraph + 1
    if segment.prose:
        return f"paragraph {number}" if number else "the story"
    # A name such as "fist" would find its way into the story.
    plan = f'the "{segment.level}" plan' if len(chain.all_plans) > 1 else "the plan"
    return f"{plan} for paragraph {number}" if number else plan


def _as_reply(segment: Segment, request: Request) -> Message:
    is_last = segment.paragraph is not None and segment.end is End.STOP
    text = (segment.text.strip() or "(nothing)") + f"\n\n{_THE_END}" * is_last
    # The example's plans and its ending are there to be imitated.
    is_pattern = is_last or not (segment.prose or segment in request.context)
    return Message("assistant", text, "" if is_pattern else segment.level)


def _for_plan(subject: str, plan: Plan, asked: Request | None, is_new: bool) -> Iterator[str]:
    if asked and asked.max_words < plan.max_words:
        subject += f" in {word_range(asked)}"
    if is_new:
        yield f"Write {subject}. {plan.description()}"
    else:
        yield f"Write {subject}, in exactly the same format as before."


def _for_prose(
    chain: Chain, segment: Segment, asked: Request | None, is_guided: bool
) -> Iterator[str]:
    # A small model copies a list that ends its instruction, so this comes first.
    targets = dict.fromkeys(f'"{each.text}"' for each in asked.targets) if asked else {}
    if 0 < len(targets) <= _MOST_TARGETS and not is_guided:
        yield f"The text must mention, in order, {', '.join(targets)}."
    about = f"about {max(10, round(count_words(segment.text), -1))} words"
    subject = _subject(chain, segment)
    if asked and asked.one_line:  # One paragraph of a story with no events is being redone.
        which = "next" if asked.context[-1].prose else "first"
        subject = f"only the {which} paragraph of {subject}"
    yield f"Now write {subject}{' from this plan' * bool(chain.all_plans)},"
    yield f"in full sentences and {word_range(asked) if asked else about}."
    if chain.entity:
        yield _PLACEHOLDERS
    if segment.paragraph is not None:
        yield f'If it finishes the story, add the line "{_THE_END}"'
