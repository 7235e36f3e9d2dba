"""Fetching models ahead of time, for machines with no network."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from storyplan.abstraction.annotation import Annotation
from storyplan.abstraction.paragraphs import ENCODER
from storyplan.chain import Chain, Stages, parse_chains
from storyplan.component import Component, HubModel
from storyplan.decomposition import InterleavedPlan
from storyplan.errors import StoryplanError, first_line, log
from storyplan.models.base import DEFAULT_BACKEND, DEFAULT_MODEL, DEFAULT_REVISION, backend_for
from storyplan.models.pretrained import PretrainedBackend
from storyplan.models.source import Source
from storyplan.pipeline import Pipelines, filler_of
from storyplan.registry import Plugins
from storyplan.run import Run

#: Repositories also hold their weights for other libraries, often several times over.
_NEEDED = ["*.json", "*.txt", "*.model", "*.spm", "*.jinja", "model*.safetensors"]
_OLDER_WEIGHTS = ["pytorch_model*.bin"]


def download(
    chains: str | Sequence[Stages] = (),
    *,
    run: str | Path | None = None,
    model: str | None = None,
    plugins: Plugins | None = None,
) -> dict[HubModel, Path]:
    """Put models in the Hugging Face cache, and return the folder of each.

    They are those that `chains` (by default the run's) and the run or `model` need. Given none of
    these, they are the models of every plugin.
    """
    # Not the starter, whose options would leave out what `abstract` and `train` need.
    chosen = Run.choose(run, model or (None if run else DEFAULT_MODEL))
    pipelines = Pipelines(chosen, plugins or Plugins(), "generate")
    plugins, parts = pipelines.plugins, list[Component | Run]([Run.choose(run, model)])
    if not (chains or run or model):
        parts += [plugins.get(Component, name) for name in plugins.classes]
    elif chains := chains or pipelines.run.manifest.chains:
        for chain in parse_chains(chains, pipelines.chain):
            parts += _parts(chain, plugins)
    needed = [each for part in parts for each in _models(part, plugins)]
    if not run and model in (None, DEFAULT_MODEL):  # What `train` starts from.
        needed.append(HubModel(DEFAULT_MODEL, DEFAULT_REVISION))
    return {each: _fetch(each) for each in dict.fromkeys(needed) if not Path(each.name).is_dir()}


def _parts(chain: Chain, plugins: Plugins) -> Iterator[Component | Run]:
    yield from chain.decompositions
    yield from Annotation(chain.needs, plugins).annotators
    yield from filter(None, [filler_of(chain, plugins)])
    choices = [each.planner for each in chain.all_plans] + [
        each.realizer for each in chain.decompositions
    ]
    for choice in filter(None, choices):
        yield plugins.get(Component, choice) if choice in plugins.classes else Run.open(choice)


def _models(part: Component | Run, plugins: Plugins) -> Iterator[HubModel]:
    if isinstance(part, Component):
        yield from part.hub_models()
        if isinstance(part, InterleavedPlan):
            yield ENCODER
        return
    spec, revision = part.manifest.model, part.manifest.revision
    backend = backend_for(spec, plugins, "generate")
    if isinstance(backend, PretrainedBackend):
        base = backend.base(spec)
    elif backend.name == DEFAULT_BACKEND:
        base = spec.removeprefix(f"{backend.name}:")
    else:
        yield from backend.hub_models()
        return
    yield HubModel(Source(base, revision, part.weights).location, revision)


def _fetch(model: HubModel) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    from storyplan.models.hub import damaged

    name, revision = model

    def files(patterns: list[str]) -> Path:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"
            )
        )

    log.info("Fetching %s.", name)
    try:
        if not any((folder := files(_NEEDED)).glob("*.safetensors")):
            files(_OLDER_WEIGHTS)
        for file in damaged(sorted(folder.iterdir())):
            log.info("Fetching its %s again, which was damaged.", file.name)
            hf_hub_download(name, file.name, revision=revision, force_download=True)
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise StoryplanError(
            f"Can't fetch {name}: {first_line(error)}. Check the name, the network and the disk."
        ) from error
    # With no network, the hub's client returns whatever part of a model it has.
    if not any([*folder.glob("*.safetensors"), *folder.glob("*.bin")]):
        raise StoryplanError(f"Got no weights for {name}. Check the name and the network.")
    return folder
