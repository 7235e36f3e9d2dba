"""What a chain's results depend on. Other chains' plugins are left out, so those can change."""

import sys
from pathlib import Path

from storyplan.cache import source_checksum, stamp
from storyplan.component import Component
from storyplan.models.base import Backend, backend_for
from storyplan.pipeline import Pipeline, Pipelines
from storyplan.registry import Plugins
from storyplan.run import Run


def pipeline_identity(pipeline: Pipeline, pipelines: Pipelines) -> list[object]:
    runs = [
        (
            model_name(run, pipelines),
            run.stamp(),
            component_identity(backend_of(run, pipelines)),
        )
        for run in pipeline.runs
    ]
    return [code_identity(), runs, *map(component_identity, pipeline.components)]


def code_identity() -> str:
    return source_checksum(sys.modules["storyplan"])


def component_identity(component: Component) -> tuple[str, ...]:
    """Its code, with the rest of its package; its options; and the files that those name."""
    code = _code(type(component))
    return component.name, code, component.model_dump_json(), stamp(component.model_dump().values())


def pin_code(plugins: Plugins) -> None:
    """A checksum is taken once. Taken later, it could name an edit that is not the running code."""
    code_identity()
    for cls in plugins.classes.values():
        _code(cls)


def backend_of(run: Run, pipelines: Pipelines) -> Backend:
    return backend_for(run.manifest.model, pipelines.plugins, pipelines.ability)


def model_name(run: Run, pipelines: Pipelines) -> str:
    """Only a model that no run has pinned must be loaded for this."""
    manifest = run.manifest
    revision = manifest.revision if run.folder else pipelines.model(run).revision
    name = Path(manifest.model).name if Path(manifest.model).is_dir() else manifest.model
    return ":".join(filter(None, [name, revision and revision[:12], manifest.weights]))


def _code(cls: type[Component]) -> str:
    package = sys.modules[cls.__module__.partition(".")[0]]
    return source_checksum(cls) + (source_checksum(package) if package.__file__ else "")
