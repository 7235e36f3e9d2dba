"""Measuring several chains on the same stories."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from storyplan.abstraction.levels import abstract_chain
from storyplan.chain import Stages, parse_chains, warn_of_idle_options
from storyplan.component import Component, blaming
from storyplan.decomposition import Ratio
from storyplan.evaluation.comparison import HUMAN, Comparison, Row
from storyplan.evaluation.metric import Metric, Trial
from storyplan.models.base import LanguageModel
from storyplan.pipeline import Pipelines
from storyplan.progress import Progress, silent
from storyplan.record import Record
from storyplan.registry import Plugins
from storyplan.run import Run
from storyplan.selection import Stories, select
from storyplan.sentences import count_words
from storyplan.storage import checksum
from storyplan.training.options import MAX_WORDS

Figures = Mapping[str, Ratio]


def compare(
    corpus: Stories,
    chains: str | Sequence[Stages] | None = None,
    *,
    run: str | Path | None = None,
    model: str | None = None,
    metrics: Sequence[str] = ("nll",),
    split: str = "test",
    limit: int | None = None,
    max_words: int = MAX_WORDS,
    seed: int = 0,
    plugins: Plugins | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Comparison:
    """Compare `chains`, by default those that the run was trained on."""
    pipelines = Pipelines(Run.choose(run, model), plugins or Plugins(), "score", device)
    parsed = parse_chains(chains or pipelines.run.manifest.chains, pipelines.chain)
    warn_of_idle_options(parsed, pipelines.plugins)
    assembled = [pipelines.get(chain) for chain in parsed]
    groups = [pipelines.plugins.get(Metric, name) for name in metrics or [""]]
    stories = list(select(corpus, split, limit, max_words))
    runs = dict.fromkeys(run for pipeline in assembled for run in pipeline.runs)
    # This loads every model, so that a bad one is found before any work.
    models = [f"model:{_identity(run, pipelines.model(run))}" for run in runs]

    measured = []
    for pipeline in assembled:
        records = list(abstract_chain(stories, pipeline.chain, pipelines.plugins))
        measured.append(_measure(Trial(records, pipeline, pipelines), groups, progress))
    human = [{"story_words": (count_words(story.story or ""), 1)} for story in stories]

    parts: list[Component] = [each for chain in parsed for each in chain.decompositions]
    signature = [
        f"storyplan:{version('storyplan')}",
        f"stories:{len(stories)}:{checksum(((s.prompt, s.story) for s in stories), 12)}",
        f"max_words:{max_words}",
        *models,
        *([f"annotator:{pipelines.plugins.annotator}"] if pipelines.plugins.annotator else []),
        *dict.fromkeys(_changed_options([*parts, *groups])),
        f"seed:{seed}",
    ]
    names = [*map(str, parsed), HUMAN]
    return Comparison(
        "|".join(signature),
        len(stories),
        list(_rows(names, [*measured, human], stories, seed)),
        {name: label for group in groups for name, label in group.labels.items()},
        [group.note for group in groups if group.note],
    )


def _measure(trial: Trial, groups: Sequence[Metric], progress: Progress) -> list[dict[str, Ratio]]:
    figures: list[dict[str, Ratio]] = [{} for _ in trial.records]
    for group in groups:
        task = f"{group.name} of {trial.chain}"
        progress(task, 0, len(figures))
        with blaming(group, ""):
            for done, (all_, new) in enumerate(zip(figures, group.measure(trial), strict=True), 1):
                all_.update(new)
                progress(task, done, len(figures))
    return figures


def _rows(
    names: Sequence[str],
    measured: Sequence[Sequence[Figures]],
    stories: Sequence[Record],
    seed: int,
) -> Iterator[Row]:
    from storyplan.evaluation.bootstrap import Bootstrap, Draws

    bootstrap = Bootstrap([story.prompt for story in stories], seed)
    first: dict[str, Draws] = {}
    for name, figures in zip(names, measured, strict=True):
        draws = {
            key: drawn
            for key in dict.fromkeys(key for each in figures for key in each)
            if (drawn := bootstrap.draws([each.get(key, (0, 0)) for each in figures]))
        }
        yield Row(
            name,
            {key: drawn.estimate() for key, drawn in draws.items()},
            {key: (drawn - first[key]).estimate() for key, drawn in draws.items() if key in first},
        )
        first = first or draws


def _identity(run: Run, model: LanguageModel) -> str:
    manifest, revision = run.manifest, model.revision
    parts = Path(manifest.model).name, revision and revision[:12], manifest.weights
    return ":".join(filter(None, parts))


def _changed_options(components: Iterable[Component]) -> Iterator[str]:
    for component in components:
        for key, value in component.model_dump(mode="json", exclude_defaults=True).items():
            yield f"{component.name}.{key}:{value}"
