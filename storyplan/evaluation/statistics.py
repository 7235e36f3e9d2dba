"""A corpus's statistics, as in Table 2 of Fang et al. (2021)."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from storyplan.abstraction.levels import abstract_chain
from storyplan.chain import Chain, Stages
from storyplan.corpus import SPLITS, Corpus
from storyplan.corpus.stories import no_stories
from storyplan.progress import Progress, silent
from storyplan.record import Record
from storyplan.registry import Plugins
from storyplan.sentences import count_words


@dataclass(frozen=True)
class Statistics:
    stories: int
    splits: dict[str, int]
    #: Words are runs of non-space characters. Each plan adds figures of its own.
    means: dict[str, float]


def statistics(
    corpus: Corpus,
    stages: Stages,
    *,
    split: str = "all",
    limit: int | None = None,
    plugins: Plugins | None = None,
    progress: Progress = silent,
) -> Statistics:
    plugins = plugins or Plugins()
    chain = Chain.parse(stages, plugins)
    splits = Counter[str]()

    def stories() -> Iterator[Record]:
        for name, record in corpus.read_with_splits():
            if split in ("all", name):
                splits[name] += 1
                yield record

    sums: dict[str, tuple[float, float]] = {}
    for record in abstract_chain(islice(stories(), limit), chain, plugins):
        figures: dict[str, tuple[float, float]] = {
            "words_per_prompt": (count_words(record.prompt), 1),
            "words_per_story": (count_words(record.story or ""), 1),
        }
        if chain.interleaved:
            figures["paragraphs_per_story"] = (len(record.breaks) + 1, 1)
        for plan in chain.all_plans:
            figures |= plan.statistics(record.levels[plan.name])
        for key, (numerator, denominator) in figures.items():
            above, below = sums.get(key, (0, 0))
            sums[key] = above + numerator, below + denominator
        progress("Counting", splits.total(), limit)
    if not splits:
        raise no_stories(split)
    means = {key: above / below for key, (above, below) in sums.items() if below}
    return Statistics(splits.total(), {name: splits[name] for name in SPLITS}, means)
