"""The likelihood of human stories under a chain (Fan et al. 2019, equation 3)."""

from collections.abc import Iterator, Sequence
from math import log

from pydantic import Field

from storyplan import Component, Metric, Ratio, Record, Trial, hookimpl


class Likelihood(Metric):
    """An upper bound on the stories' negative log-likelihood, and its parts."""

    name = "nll"
    labels = {  # noqa: RUF012
        "bits_per_byte": "Bound, bits per byte",
        "plan_bits_per_byte": "  plans",
        "story_bits_per_byte": "  story given plans",
        "mention_bits_per_byte": "  mentions",
        "saved_bits_per_byte": "Saved by its own plan",
        "plan_nats_per_token": "Plans, nats per token",
        "story_nats_per_token": "Story, nats per token",
    }
    note = (
        "The bound is exact only for a chain with no plan, which it therefore favours: it crowns "
        "no winner. Weigh what a plan costs against the bits it saves over another story's plan. "
        "Figures per token are the papers' kind, and can be neither added nor ranked."
    )

    control: bool = Field(True, description="Also score each story under another story's plans")

    def measure(self, trial: Trial) -> Iterator[dict[str, Ratio]]:
        records = trial.records
        swapped = _with_other_plans(trial) if self.control else []
        controls = trial.costs(swapped)
        for record, costs in zip(records, trial.costs(records), strict=True):
            # Dividing nats by this gives bits for each of the story's own bytes.
            size = len((record.story or "").encode()) * log(2)
            figures = {
                "bits_per_byte": (costs.plans.nats + costs.text.nats + costs.mention_nats, size),
                "plan_bits_per_byte": (costs.plans.nats, size),
                "story_bits_per_byte": (costs.text.nats, size),
                "story_nats_per_token": costs.text,
            }
            if trial.chain.entity:
                figures["mention_bits_per_byte"] = (costs.mention_nats, size)
            if costs.plans.tokens:
                figures["plan_nats_per_token"] = costs.plans
            if swapped:
                figures["saved_bits_per_byte"] = (next(controls).text.nats - costs.text.nats, size)
            yield figures


def _with_other_plans(trial: Trial) -> list[Record]:
    """Each story under the plans of a story far from it, whose prompt is unlikely to be its own."""
    chain = trial.chain
    if len(trial.records) < 2 or not chain.all_plans:
        return []
    swapped = []
    for record, other in zip(trial.records, _partners(trial.records), strict=True):
        levels = record.levels | {plan.name: other.levels[plan.name] for plan in chain.plans}
        for plan in chain.interleaved:
            lines = other.levels[plan.name].split("\n")
            paragraphs = range(len(record.breaks) + 1)
            levels[plan.name] = "\n".join(lines[number % len(lines)] for number in paragraphs)
        swapped.append(record.replace(levels=levels))
    return swapped


def _partners(records: Sequence[Record]) -> list[Record]:
    # Sorted by prompt and turned half way round, a story meets its own prompt only if most do.
    order = sorted(range(len(records)), key=lambda index: records[index].prompt)
    half = len(order) // 2
    partner = dict(zip(order, order[half:] + order[:half], strict=True))
    return [records[partner[index]] for index in range(len(records))]


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Likelihood]
