"""Running a decomposition in a new interpreter, with fresh imports and another order of sets."""

import importlib
import os
import runpy
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from storyplan.abstraction.levels import abstract
from storyplan.errors import StoryplanError
from storyplan.record import Record
from storyplan.registry import Plugins

#: Each of these takes long enough to import that every command would feel it.
_HEAVY = (
    "jax",
    "nltk",
    "pandas",
    "scipy",
    "sklearn",
    "spacy",
    "tensorflow",
    "torch",
    "transformers",
)


class Outcome(BaseModel):
    levels: list[str]
    #: The heavy libraries that importing the plugin brought in.
    heavy: list[str]


class _Job(BaseModel):
    name: str
    module: str
    files: list[Path]
    settings: dict[str, Any]
    annotator: str | None
    records: list[Record]


def in_another_process(name: str, plugins: Plugins, records: Sequence[Record]) -> Outcome:
    job = _Job(
        name=name,
        module=plugins.sources[name],
        files=plugins.files,
        settings=plugins.settings,
        annotator=plugins.annotator,
        records=list(records),
    )
    with TemporaryDirectory() as folder:
        # A file, because a plugin may print. An empty cache, because a full one would hide change.
        path = Path(folder, "job.json")
        path.write_text(job.model_dump_json(), "utf-8")
        fresh = {"PYTHONHASHSEED": "random", "STORYPLAN_CACHE": folder}
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, path],
            env=os.environ | fresh,
            capture_output=True,
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise StoryplanError(f"{name!r} worked here, but failed in a new process: {cause}")
        return Outcome.model_validate_json(path.read_bytes())


def _outcome(job: _Job) -> Outcome:
    if Path(job.module) in job.files:
        runpy.run_path(job.module)
    else:
        importlib.import_module(job.module.partition(":")[0])
    heavy = [library for library in _HEAVY if library in sys.modules]
    plugins = Plugins(job.files, job.settings, job.annotator)
    # Backwards, so that state kept from one story to the next shows.
    records = list(abstract(reversed(job.records), job.name, plugins))
    return Outcome(levels=[each.levels[job.name] for each in reversed(records)], heavy=heavy)


if __name__ == "__main__":
    file = Path(sys.argv[1])
    file.write_text(
        _outcome(_Job.model_validate_json(file.read_bytes())).model_dump_json(), "utf-8"
    )
