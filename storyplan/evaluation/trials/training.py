"""Training each chain from the base model on the same stories, once."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

from storyplan.abstraction.levels import abstract, cut
from storyplan.cache import Cache, stamp
from storyplan.chain import Chain
from storyplan.errors import StoryplanError
from storyplan.evaluation.stories.material import Material
from storyplan.evaluation.trials.bench import Bench
from storyplan.evaluation.trials.cache_keys import code_identity, component_identity
from storyplan.layout import lay_out
from storyplan.models.base import DEFAULT_MODEL, backend_for
from storyplan.quiet import quiet
from storyplan.run import Run
from storyplan.training.folder import is_intact
from storyplan.training.options import Training
from storyplan.training.train import train


def train_afresh(
    chains: Sequence[Chain],
    seeds: Sequence[int],
    model: str | None,
    training: Training,
    material: Material,
    bench: Bench,
    report: Callable[[int, int, str], None],
) -> list[list[Run]]:
    """For each chain, a run for each seed. A seed gives every chain the same order of stories."""
    model, plugins = model or DEFAULT_MODEL, bench.plugins
    base = model, stamp([model]), component_identity(backend_for(model, plugins, "fit"))
    stories = [cut(story, material.max_words) for story in material.training()]
    jobs = list(product(chains, seeds))

    def progress(
        number: int, task: str, done: int, total: int | None = None, note: str = ""
    ) -> None:
        if task == "Training" and total:
            report(number * total + done, len(jobs) * total, f"{jobs[number][0]} {note}".strip())

    runs = []
    for number, (chain, seed) in enumerate(jobs):
        fixed = {"seed": seed, "max_words": material.max_words, "valid_stories": 0, "only": None}
        options = training.model_copy(update=fixed)
        levels = [each.level_options() for each in chain.decompositions]
        with quiet():
            layouts = [
                lay_out(chain, each)
                for each in abstract(stories, chain.names, plugins, workers=bench.workers)
            ]
        key = [code_identity(), base, options, levels, plugins.annotator, bench.device, *layouts]
        folder = (cache := Cache("runs")).path(key)
        with cache.making(key), quiet():  # It would call the other chains' options idle.
            run = (None if bench.fresh else _finished(folder)) or train(
                stories,
                str(chain),
                folder,
                model=model,
                training=options,
                plugins=plugins,
                device=bench.device,
                overwrite=True,
                progress=partial(progress, number),
            )
        runs.append(run)
    return [runs[at : at + len(seeds)] for at in range(0, len(runs), len(seeds))]


def _finished(folder: Path) -> Run | None:
    with suppress(StoryplanError):
        run = Run.open(folder)
        return run if run.weights and is_intact(run.weights) else None
    return None
