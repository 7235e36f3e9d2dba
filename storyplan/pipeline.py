"""Who does each stage of a chain: a run's language model, or a plugin's implementation."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from storyplan.chain import Chain, Stages
from storyplan.decomposition import DEFAULT_FILLER
from storyplan.errors import StoryplanError, log, unknown
from storyplan.models.base import Ability, LanguageModel, backend_for
from storyplan.registry import Plugins
from storyplan.run import Run, Stage
from storyplan.stages import EntityFiller, Planner, Realizer

S = TypeVar("S", Planner, Realizer)


@dataclass(frozen=True)
class Pipeline:
    chain: Chain
    planners: dict[str, Planner | Run]
    realizer: Realizer | Run
    filler: EntityFiller | None

    @property
    def runs(self) -> list[Run]:
        stages = [*self.planners.values(), self.realizer]
        return list(dict.fromkeys(stage for stage in stages if isinstance(stage, Run)))


class Pipelines:
    """Assembles chains around one default run, and loads each model once, when it is needed."""

    def __init__(self, run: Run, plugins: Plugins, ability: Ability, device: str = "auto") -> None:
        self.run = run
        self.plugins = plugins.with_defaults(run.manifest.options, run.manifest.annotator)
        self._ability = ability
        self._device = device
        self._runs = {run.folder.resolve(): run} if run.folder else {}
        self._pipelines: dict[str, Pipeline] = {}
        self._models: dict[Run, LanguageModel] = {}

    def chain(self, stages: Stages) -> Chain:
        trained = self.run.manifest.options.keys() - self.plugins.classes.keys()
        try:
            return Chain.parse(stages, self.plugins)
        except StoryplanError as error:
            if missing := [name for name in trained if name in stages]:
                raise StoryplanError(
                    f"The {self.run} was trained with the plugin {missing[0]!r}, which is not "
                    "loaded. Install it, or add --plugin FILE.py."
                ) from error
            raise

    def get(self, chain: Chain) -> Pipeline:
        if str(chain) not in self._pipelines:
            self._pipelines[str(chain)] = self._assemble(chain)
        return self._pipelines[str(chain)]

    def model(self, run: Run) -> LanguageModel:
        if run not in self._models:
            spec, revision = run.manifest.model, run.manifest.revision
            backend = backend_for(spec, self.plugins, self._ability)
            self._models[run] = backend.load(spec, revision, run.weights, self._device)
        return self._models[run]

    def _assemble(self, chain: Chain) -> Pipeline:
        realizers = {each.realizer for each in chain.decompositions if each.realizer}
        if len(realizers) > 1:
            raise StoryplanError(
                f"{chain} has one realizer, not {' and '.join(sorted(realizers))}."
            )
        pipeline = Pipeline(
            chain,
            {plan.name: self._stage(Planner, "planner", plan.planner) for plan in chain.all_plans},
            self._stage(Realizer, "realizer", next(iter(realizers), None)),
            filler_of(chain, self.plugins),
        )
        for run in pipeline.runs:
            backend_for(run.manifest.model, self.plugins, self._ability)
            _warn_if_untrained(run, chain)
        return pipeline

    def _stage(self, kind: type[S], stage: Stage, choice: str | None) -> S | Run:
        if choice is None:
            run = self.run
        elif choice in self.plugins.names(kind):
            return self.plugins.get(kind, choice)
        elif Path(choice).is_dir():
            run = self._runs.setdefault(Path(choice).resolve(), Run.open(choice))
        else:
            raise unknown(f"{stage} or run folder", choice, self.plugins.names(kind))
        if stage not in run.manifest.stages:
            raise StoryplanError(
                f"The {run} was trained as a {run.manifest.stages[0]} only, so it can't be the "
                f"{stage}. Give that stage a run of its own: --set NAME.{stage}=RUN."
            )
        return run


def filler_of(chain: Chain, plugins: Plugins) -> EntityFiller | None:
    if not (level := chain.entity):
        return None
    return plugins.get(EntityFiller, level.filler or DEFAULT_FILLER).serving(level)


def _warn_if_untrained(run: Run, chain: Chain) -> None:
    manifest = run.manifest
    if str(chain) not in manifest.chains:
        trained = f" (only on {' and '.join(manifest.chains)})" if manifest.chains else ""
        log.warning(
            "The %s was not trained on %s%s, so it will do poorly. See `storyplan train`.",
            *(run, chain, trained),
        )
    for each in chain.decompositions:
        options = each.level_options()
        for key, value in manifest.options.get(each.name, {}).items():
            if options.get(key, value) != value:
                log.warning("The %s was trained with %s.%s=%s.", run, each.name, key, value)
