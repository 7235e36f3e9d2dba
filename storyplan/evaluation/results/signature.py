"""The line that names all that a comparison's figures depend on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version

from storyplan.component import Component
from storyplan.evaluation.metric import Metric
from storyplan.evaluation.stories.material import Material
from storyplan.evaluation.trials.bench import Bench
from storyplan.evaluation.trials.cache_keys import backend_of, model_name
from storyplan.evaluation.trials.trial import Trial
from storyplan.record import Record
from storyplan.storage import checksum


def signature(
    material: Material,
    trials: Sequence[Trial],
    outside: Mapping[str, Sequence[Record]],
    metrics: Sequence[Metric],
    seeds: Sequence[int],
    bench: Bench,
    writes: bool,
) -> str:
    stories = material.stories
    parts = {
        "storyplan": version("storyplan"),
        "sample": material.is_sample and "model-written",
        "stories": f"{len(stories)}:{_checksum(stories)}",
        "max_words": str(material.max_words),
        "train_stories": material.train_stories,
        "annotator": bench.plugins.annotator,
        "seed": ",".join(map(str, seeds)),
    }
    if writes:
        parts["words"] = f"{bench.words.least}:{bench.words.most}"
        parts["device"] = bench.hardware if trials else None
        parts["plans"] = ",".join(dict.fromkeys(trial.plans for trial in trials))
        parts["guidance"] = f"{bench.sampling.guidance}" if trials else None
        parts |= {k: str(v) for k, v in bench.sampling.model_dump(exclude_unset=True).items()}
    components = [each for trial in trials for each in trial.pipeline.components]
    components += [backend_of(run, t.pipelines) for t in trials for run in t.pipeline.runs]
    named = [
        *(f"{key}:{value}" for key, value in parts.items() if value),
        *(f"model:{name}" for trial in trials for name in _models(trial)),
        *(f"file:{_checksum(each)}" for each in outside.values()),
        *_changed_options([*components, *metrics]),
    ]
    return "|".join(dict.fromkeys(named))


def _checksum(stories: Sequence[Record]) -> str:
    return checksum(((each.prompt, each.story) for each in stories), 12)


def _models(trial: Trial) -> Iterator[str]:
    return (model_name(run, trial.pipelines) for run in trial.pipeline.runs)


def _changed_options(components: Iterable[Component]) -> Iterator[str]:
    for component in components:
        for key, value in component.model_dump(mode="json", exclude_defaults=True).items():
            yield f"{component.name}.{key}:{value}"
