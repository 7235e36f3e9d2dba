"""A chain as one list of segments, the same for training, scoring and generation."""

from storyplan.chain import Chain
from storyplan.decomposition import Plan
from storyplan.record import Record
from storyplan.segment import End, Layout, Segment
from storyplan.sentences import split_at

CHAIN, PROMPT = "chain", "prompt"
#: A model readily repeats a placeholder that it has seen, but is slow to learn to write the first.
_PRIMER = Segment("characters", "The story is about ent0 and ent1.", given=True)


def opening(chain: Chain, prompt: str) -> list[Segment]:
    """The chain's name, the prompt if there is one, and a primer if there are placeholders."""
    segments = [Segment(CHAIN, ", ".join(chain.names), given=True)]
    if prompt and all(each.reads_prompt for each in chain.decompositions):
        segments.append(Segment(PROMPT, prompt, given=True))
    return [*segments, _PRIMER] if chain.entity else segments


def bare(layout: Layout) -> list[Segment]:
    """Without the chain's name and the primer, for a model that is trained on one chain in full."""
    return [each for each in layout if each.level != CHAIN and each != _PRIMER]


def plan_segment(plan: Plan, text: str, paragraph: int | None = None) -> Segment:
    return Segment(plan.name, text, paragraph=paragraph, focus=plan.focus)


def realized_text(chain: Chain, record: Record) -> str:
    """The story as the realizer writes it."""
    return record.levels[chain.entity.name] if chain.entity else record.story or ""


def lay_out(chain: Chain, record: Record) -> list[Segment]:
    """The segments of a whole record. Those of prose join to the realized text."""
    segments = opening(chain, record.prompt)
    segments += [plan_segment(plan, record.levels[plan.name]) for plan in chain.plans]
    texts = split_at(realized_text(chain, record), record.breaks)
    entries = [(plan, record.levels[plan.name].split("\n")) for plan in chain.interleaved]
    ending = End.CUT if record.cut else End.STOP
    for number, text in enumerate(texts):
        paragraph = number if entries else None
        segments += [plan_segment(plan, lines[number], paragraph) for plan, lines in entries]
        end = ending if number + 1 == len(texts) else End.NEXT
        segments.append(Segment(chain.text_level, text, end, prose=True, paragraph=paragraph))
    return segments
