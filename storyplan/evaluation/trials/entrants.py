"""The rows that chains make: which run each comes from, and under which name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from storyplan.chain import Chain, Stages, parse_chains
from storyplan.evaluation.stories.writing import Writing
from storyplan.evaluation.trials.bench import Bench
from storyplan.evaluation.trials.plan_sources import PLAN_SOURCES, PlanSource
from storyplan.evaluation.trials.trial import Trial
from storyplan.pipeline import Pipeline
from storyplan.quiet import quiet
from storyplan.record import Record
from storyplan.run import Run


@dataclass(frozen=True)
class Entrant:
    name: str
    #: One for each seed.
    trials: list[Trial]


def chains_with_runs(
    chains: str | Sequence[Stages] | None, runs: Sequence[Run], bench: Bench
) -> Iterator[tuple[Chain, Run]]:
    """Each chain with every run that was trained on it, or else with the first."""
    learnt = list(dict.fromkeys(chain for run in runs for chain in run.manifest.chains))
    for chain in parse_chains(chains or learnt, bench.assembler(runs[0]).chain):
        for run in [run for run in runs if str(chain) in run.manifest.chains] or runs[:1]:
            # Again, because each run has its own defaults for the options.
            yield bench.assembler(run).chain(chain.names), run


def assembled(chain: Chain, run: Run, bench: Bench) -> Pipeline:
    with quiet():  # The comparison has its own warnings of an untrained chain.
        return bench.assembler(run).get(chain)


def entrants(
    chains: Sequence[tuple[Chain, Sequence[Run]]],
    sources: Sequence[PlanSource],
    seeds: Sequence[int],
    stories: Sequence[Record],
    human: Writing,
    bench: Bench,
) -> Iterator[Entrant]:
    """A row for each chain and each source of plans. Each chain comes with a run for each seed."""
    taken = Counter[str]()
    for chain, runs in chains:
        rivals = {each[0].folder for other, each in chains if str(other) == str(chain)}
        for source in sources if chain.all_plans else PLAN_SOURCES[:1]:
            details = [str(runs[0].folder)] * (len(rivals) > 1) + [source] * (source != "generated")
            name = f"{chain} ({', '.join(details)})" if details else str(chain)
            taken[name] += 1
            trials = [
                Trial(assembled(chain, run, bench), run, bench, stories, human, source, seed)
                for run, seed in zip(runs, seeds, strict=True)
            ]
            yield Entrant(name if taken[name] == 1 else f"{name} ({taken[name]})", trials)
