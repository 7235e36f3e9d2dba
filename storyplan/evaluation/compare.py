"""Measuring several chains on the same stories."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from storyplan.abstraction.levels import cut
from storyplan.chain import Stages, warn_of_idle_options
from storyplan.corpus.stories import Stories
from storyplan.errors import StoryplanError, log, unknown
from storyplan.evaluation.measuring import TRAINING, Measuring, step_names
from storyplan.evaluation.metric import Metric, StoryMetric
from storyplan.evaluation.progress import Steps
from storyplan.evaluation.results.comparison import HUMAN, Comparison
from storyplan.evaluation.results.fairness import unfairness
from storyplan.evaluation.results.signature import signature
from storyplan.evaluation.stories.material import SAMPLE_NOTE, Material
from storyplan.evaluation.stories.other_systems import read_outside, row_name
from storyplan.evaluation.stories.writing import Writing
from storyplan.evaluation.trials.bench import Bench
from storyplan.evaluation.trials.cache_keys import pin_code
from storyplan.evaluation.trials.entrants import assembled, chains_with_runs, entrants
from storyplan.evaluation.trials.plan_sources import PLAN_SOURCES, PlanSource
from storyplan.evaluation.trials.training import train_afresh
from storyplan.generation.words import Words
from storyplan.models.base import DEFAULT_MODEL, Ability, Sampling
from storyplan.progress import Progress, silent
from storyplan.registry import Plugins
from storyplan.run import Run
from storyplan.shards import Workers
from storyplan.training.options import MAX_WORDS, Training

Paths = str | Path | Sequence[str | Path]

DEFAULT_METRICS = ("nll",)
#: Added to those when stories are written or brought anyway.
DEFAULT_STORY_METRICS = ("diversity", "overlap", "adherence")
#: The length that Fan et al. write at.
WORDS = Words(150, 250)


def compare(
    corpus: Stories | None = None,
    chains: str | Sequence[Stages] | None = None,
    *,
    run: Paths | None = None,
    model: str | None = None,
    metrics: Sequence[str] | None = None,
    split: str = "test",
    limit: int | None = None,
    max_words: int = MAX_WORDS,
    train_stories: int | None = None,
    training: Training | None = None,
    seed: int = 0,
    seeds: int = 1,
    plans: PlanSource | Sequence[PlanSource] = (),
    stories: Paths = (),
    words: Words = WORDS,
    sampling: Sampling | None = None,
    write: bool = False,
    fresh: bool = False,
    plugins: Plugins | None = None,
    device: str = "auto",
    workers: Workers = None,
    progress: Progress = silent,
) -> Comparison:
    """Compare `chains`, by default those that the runs were trained on, on `corpus` or the sample.

    `stories` are files of other systems' stories. `write` has each chain write its own, for a
    report, even if no metric reads them.
    """
    from storyplan.evaluation.results.tabulating import tabulated

    plugins, folders, files = plugins or Plugins(), _listed(run or ()), _listed(stories)
    pin_code(plugins)
    sources: list[PlanSource] = _listed(plans)
    _check(folders, sources, seeds, train_stories, training)
    has_chains = bool(chains or folders or model or train_stories or not files)
    if metrics is None:
        metrics = DEFAULT_METRICS * has_chains + DEFAULT_STORY_METRICS * bool(
            write or files or plans
        )
    groups = [plugins.get(Metric, name) for name in _listed(metrics) or [""]]
    judges = [isinstance(each, StoryMetric) for each in groups]
    writes = write or any(judges)
    if (files or plans) and not writes:
        raise StoryplanError(
            "--stories and --plans are about written stories, which none of these metrics reads. "
            f"Add one of: {', '.join(plugins.names(StoryMetric))}."
        )
    if seeds > 1 and not (train_stories or writes):
        raise StoryplanError("--seeds repeats training and writing. Add --train-stories N.")
    ability: Ability = "generate" if all(judges) else "score"
    bench = Bench(plugins, ability, words, sampling or Sampling(), device, workers, fresh)
    all_seeds = range(seed, seed + seeds)
    steps = Steps(step_names(groups, trains=bool(train_stories), writes=writes), progress)

    base = model or (DEFAULT_MODEL if train_stories else None)
    runs = [Run.choose(folder, base) for folder in folders or [None]]
    paired = list(chains_with_runs(chains, runs, bench)) if has_chains else []
    for chain, each in paired:
        assembled(chain, each, bench)  # A bad stage is found before any work.
    warn_of_idle_options([chain for chain, _ in paired], plugins)
    material = Material(corpus, split, limit, max_words, train_stories)
    references = [cut(story, words.most) for story in material.stories]
    human = Writing(references, references, words, plugins, material.training, workers=workers)
    outside = {row_name(file): read_outside(file, references, words.most) for file in files}

    parsed = [chain for chain, _ in paired]
    if train_stories:
        report, options = steps.reporter(TRAINING), training or Training()
        trained = train_afresh(parsed, all_seeds, model, options, material, bench, report)
    else:
        trained = [[each] * seeds for _, each in paired]
    lineup = list(zip(parsed, trained, strict=True))
    rows = list(
        entrants(lineup, sources or ["generated"], all_seeds, material.stories, human, bench)
    )
    trials = [trial for each in rows for trial in each.trials]
    named = signature(material, trials, outside, groups, all_seeds, bench, writes)
    warnings = list(dict.fromkeys(unfairness(rows, material)))
    for warning in warnings:  # Before the work, while stopping still saves it.
        log.warning("%s", warning)

    others = {name: replace(human, stories=each) for name, each in outside.items()} | {HUMAN: human}
    measuring = Measuring(rows, others, len(references), steps)
    measuring.prepare()
    table = tabulated(measuring, groups, material.stories, all_seeds)
    return replace(
        table,
        signature=named,
        warnings=warnings,
        remarks=[SAMPLE_NOTE] * material.is_sample + table.remarks,
        writings={each.name: each.trials[0].writing for each in rows} | others if writes else {},
    )


def _listed(given: Any) -> list[Any]:
    """One value, or several without repeats."""
    return [given] if isinstance(given, str | Path) else list(dict.fromkeys(given))


def _check(
    folders: Sequence[object],
    sources: Sequence[str],
    seeds: int,
    train_stories: int | None,
    training: Training | None,
) -> None:
    if seeds < 1 or (train_stories is not None and train_stories < 1):
        raise StoryplanError("--seeds and --train-stories must be at least 1.")
    if train_stories and folders:
        raise StoryplanError(
            "--train-stories trains each chain afresh, from --model. Leave out --run."
        )
    if training and training.model_fields_set and not train_stories:
        option = min(training.model_fields_set).replace("_", "-")
        raise StoryplanError(f"--{option} is for training. Add --train-stories N, or leave it out.")
    for source in sources:
        if source not in PLAN_SOURCES:
            raise unknown("source of plans", source, PLAN_SOURCES)
