"""How well a filler tells the true mention from others (Fan et al. 2019, Table 3)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal

from pydantic import Field

from storyplan import (
    Component,
    Metric,
    Ratio,
    Record,
    StoryplanError,
    Trial,
    first_mentions,
    hookimpl,
)

SIZES = (10, 50, 100)
_RANKERS = {
    "": "{kind} mentions, best of {size}, %",
    "_frequency": "  by frequency",
    "_chance": "  by chance",
}


class Ranking(Metric):
    """How often the filler ranks the true mention first among distinct candidates."""

    name = "filler"
    labels = {  # noqa: RUF012
        f"{kind}_{size}{ranker}_pct": label.format(kind=kind.title(), size=size)
        for kind in ("first", "later")
        for size in SIZES
        for ranker, label in _RANKERS.items()
    }
    note = (
        "The filler sees the true earlier mentions. The other candidates are mentions from the "
        "same stories, and the frequency baseline takes the one that is commonest there."
    )

    sample: int = Field(4, ge=1, description="First mentions to rank in each story, and later ones")
    distractors: Literal["uniform", "frequent"] = Field(
        "uniform", description="Draw all distinct mentions alike, or by how often they occur"
    )

    def measure(self, trial: Trial) -> Iterator[dict[str, Ratio]]:
        filler, level = trial.pipeline.filler, trial.chain.entity
        if not (filler and level):
            yield from ({} for _ in trial.records)
            return
        counts = Counter(mention.text for record in trial.records for mention in record.mentions)
        sizes = [size for size in SIZES if size <= len(counts)]
        if not sizes:
            raise StoryplanError(f"The stories have under {SIZES[0]} distinct mentions. Add more.")
        pool = list(counts if self.distractors == "uniform" else counts.elements())
        for number, record in enumerate(trial.records):
            random = Random(number)
            kinds = _kinds(record, level.same_words)
            drawn = {
                k: random.sample(each, min(len(each), self.sample)) for k, each in kinds.items()
            }
            candidates = {
                at: _candidates(record.mentions[at].text, pool, sizes[-1], random)
                for each in drawn.values()
                for at in each
            }
            nats = filler.score_candidates(record, record.levels[level.name], candidates)
            rankers = {
                "": nats,
                "_frequency": {
                    at: [-counts[text] for text in each] for at, each in candidates.items()
                },
                "_chance": {at: [0] * len(each) for at, each in candidates.items()},
            }
            # A story's sample stands for all its mentions of that kind.
            yield {
                f"{kind}_{size}{ranker}_pct": (
                    100
                    * len(kinds[kind])
                    * sum(_wins(costs[at][:size]) for at in each)
                    / len(each),
                    len(kinds[kind]),
                )
                for kind, each in drawn.items()
                for size in sizes
                for ranker, costs in rankers.items()
                if each
            }


def _candidates(true: str, pool: Sequence[str], size: int, random: Random) -> list[str]:
    """The true mention, then distinct others. Any first few of those are a fair draw too."""
    found = {true: None}
    while len(found) < size:
        found[random.choice(pool)] = None
    return list(found)


def _kinds(record: Record, same_words: bool) -> dict[str, list[int]]:
    firsts = first_mentions(mention.entity for mention in record.mentions)
    later = sorted(set(range(len(record.mentions))).difference(firsts))
    return {"first": firsts, "later": [] if same_words else later}


def _wins(costs: Sequence[float]) -> float:
    """Candidates that tie share the win."""
    return 1 / costs.count(costs[0]) if costs[0] == min(costs) else 0


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Ranking]
