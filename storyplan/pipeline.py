"""Who does each stage of a chain: a run's language model, or a plugin's implementation."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from storyplan.chain import Chain, Stages
from storyplan.chat.choice import chat_model, limits, takes_instructions
from storyplan.component import Component
from storyplan.decomposition import DEFAULT_FILLER
from storyplan.errors import StoryplanError, log, unknown
from storyplan.models.base import Ability, Backend, LanguageModel, backend_for
from storyplan.registry import Plugins
from storyplan.run import Run, Stage
from storyplan.stages import EntityFiller, Planner, Realizer


@dataclass(frozen=True)
class Pipeline:
    chain: Chain
    planners: dict[str, Planner | Run]
    realizer: Realizer | Run
    filler: EntityFiller | None

    @property
    def writers(self) -> dict[str, Planner | Realizer | Run]:
        """Who writes each level, and the text."""
        return {**self.planners, self.chain.text_level: self.realizer}

    @property
    def runs(self) -> list[Run]:
        return list(dict.fromkeys(each for each in self.writers.values() if isinstance(each, Run)))

    @property
    def components(self) -> list[Component]:
        """All that plugins bring to it, but for the back ends."""
        parts = [*self.chain.decompositions, *self.writers.values(), self.filler]
        return [each for each in parts if isinstance(each, Component)]


class Pipelines:
    """Assembles chains around one default run, and loads each model once, when it is needed."""

    def __init__(self, run: Run, plugins: Plugins, ability: Ability, device: str = "auto") -> None:
        self.run = run
        self.plugins = plugins.with_defaults(run.manifest.options, run.manifest.annotator)
        self.ability = ability
        self._device = device
        self._runs = {run.folder.resolve(): run} if run.folder else {}
        self._pipelines: dict[str, Pipeline] = {}
        self._models: dict[Run, LanguageModel] = {}
        self._instructed: dict[Run, bool] = {}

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
            model = self._backend(run).load(spec, revision, run.weights, self._device)
            is_instructed = self._is_instructed(run)
            self._models[run] = chat_model(model, spec, self.plugins) if is_instructed else model
        return self._models[run]

    def caveats(self, pipeline: Pipeline) -> Iterator[str]:
        """What its models can't do, or were not trained for."""
        for run in pipeline.runs:
            if self._is_instructed(run):
                plans = [p for p in pipeline.chain.all_plans if pipeline.planners[p.name] is run]
                yield from limits(run, self._backend(run), plans)
            else:
                yield from _mismatches(run, pipeline.chain)

    def _backend(self, run: Run) -> Backend:
        backend = backend_for(run.manifest.model, self.plugins, self.ability)
        backend.check(run.manifest.model)
        return backend

    def _is_instructed(self, run: Run) -> bool:
        """A run has learnt the layout, and scores are always of the layout."""
        if run not in self._instructed:
            is_bare = run.folder is None and self.ability == "generate"
            backend = self._backend(run)
            self._instructed[run] = is_bare and takes_instructions(run.manifest.model, backend)
        return self._instructed[run]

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
        for warning in self.caveats(pipeline):
            log.warning("%s", warning)
        return pipeline

    def _stage[S: (Planner, Realizer)](
        self, kind: type[S], stage: Stage, choice: str | None
    ) -> S | Run:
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


def _mismatches(run: Run, chain: Chain) -> Iterator[str]:
    """How the chain differs from what the run was trained on."""
    manifest = run.manifest
    if str(chain) not in manifest.chains:
        trained = f" (only on {' and '.join(manifest.chains)})" if manifest.chains else ""
        yield (
            f"The {run} was not trained on {chain}{trained}, so it may do poorly. "
            "See `storyplan train`."
        )
    for each in chain.decompositions:
        options = each.level_options()
        for key, value in manifest.options.get(each.name, {}).items():
            if options.get(key, value) != value:
                yield f"The {run} was trained with {each.name}.{key}={value}."
