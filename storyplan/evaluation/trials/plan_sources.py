"""The plans to write from: FIST-a, -r and -f of Fang et al. (2021), for any plan."""

from random import Random
from typing import Literal, get_args

from storyplan.chain import Chain
from storyplan.generation.edits import INVENT
from storyplan.record import Record
from storyplan.sentences import sentence_spans

PlanSource = Literal["generated", "gold", "shuffled", "first"]
PLAN_SOURCES: tuple[PlanSource, ...] = get_args(PlanSource)


def given_plans(chain: Chain, gold: Record, source: PlanSource, seed: int) -> dict[str, str]:
    """The levels that a story starts from, out of those of its human story."""
    if source == "gold":
        return {plan.name: gold.levels[plan.name] for plan in chain.all_plans}
    levels = {}
    for plan in chain.interleaved if source == "first" else chain.all_plans:
        level = gold.levels[plan.name]
        separator, (first, *rest) = (
            ("\n", level.split("\n")) if plan in chain.interleaved else _entries(level)
        )
        # One seed for all of a story's plans keeps stacked lines together.
        Random(f"{seed}/{gold.story}").shuffle(rest)
        levels[plan.name] = separator.join(
            [first, *(INVENT if source == "first" else entry for entry in rest)]
        )
    return levels


def with_gold_openings(chain: Chain, planned: Record, gold: Record) -> Record:
    """A planner writes a whole plan at once, so the gold opening takes the place of its own."""
    levels = dict(planned.levels)
    for plan in chain.plans:
        separator, (first, *_) = _entries(gold.levels[plan.name])
        own_separator, (_, *rest) = _entries(levels[plan.name])
        levels[plan.name] = (own_separator if rest else separator).join([first, *rest])
    return planned.with_levels(levels)


def _entries(level: str) -> tuple[str, list[str]]:
    """A plan's lines; or of one line, its sentences; or of one sentence, its phrases."""
    if "\n" in level:
        return "\n", level.split("\n")
    if len(sentences := sentence_spans(level)) > 1:
        return " ", [level[start:end] for start, end in sentences]
    return "; ", level.split("; ")
