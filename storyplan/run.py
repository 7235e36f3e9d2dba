"""The run folder: trained weights, and `run.json` to say what they are."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue

from storyplan.cache import stamp
from storyplan.errors import StoryplanError, validating
from storyplan.storage import check_format, replacing

FORMAT = 1
MANIFEST = "run.json"
#: Holds the manifest and the checkpoint of a training that has not finished.
UNFINISHED = "unfinished"
STARTER = Path(__file__).parent / "starter"

Stage = Literal["planner", "realizer"]


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int = FORMAT
    model: str
    revision: str | None = None
    chains: list[str] = []
    stages: list[Stage] = ["planner", "realizer"]
    #: The options of each decomposition. They are the defaults when the run is used.
    options: dict[str, dict[str, JsonValue]] = {}
    #: The --annotator that the stories were abstracted with, which is a default too.
    annotator: str | None = None
    training: dict[str, JsonValue] = {}
    data: dict[str, JsonValue] = {}
    results: dict[str, JsonValue] = {}
    #: The trainings that this one went on from, oldest first.
    earlier: list[dict[str, JsonValue]] = []
    #: The weights' folder, inside the run folder.
    weights: str | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        try:
            data = json.loads(path.read_bytes())
        except ValueError as error:
            raise StoryplanError(f"{path} is damaged: {error}.") from error
        check_format(data, FORMAT, f"The run {folder}")
        with validating(f"{path} is damaged"):
            return cls.model_validate(data)

    def write(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as path:
            path.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


@dataclass(frozen=True, eq=False)
class Run:
    """A trained run folder, or with no folder a model as it comes."""

    manifest: Manifest
    folder: Path | None = None

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        if (folder / MANIFEST).is_file():
            return cls(Manifest.read(folder), folder)
        if (folder / UNFINISHED).is_dir():
            raise StoryplanError(
                f"The run {folder} has not finished training. Repeat its `storyplan train` "
                "command to resume."
            )
        raise StoryplanError(
            f"{folder} is not a run folder: it has no {MANIFEST}. `storyplan train` makes one; "
            "a Hugging Face folder goes with --model."
        )

    @classmethod
    def choose(cls, run: str | Path | None, model: str | None) -> Self:
        """The run or the bare model that the user named, or else the starter."""
        if run and model:
            raise StoryplanError("A run brings its own model. Give --run or --model, not both.")
        if model and Path(model).is_dir():
            model = str(Path(model).resolve())
        return cls(Manifest(model=model)) if model else cls.open(run or STARTER)

    def __str__(self) -> str:
        if self.folder is None:
            return f"model {self.manifest.model}"
        return "starter" if self.folder == STARTER else f"run {self.folder}"

    def stamp(self) -> object:
        """Changes whenever a file of the model does."""
        return stamp([self.manifest.model, self.weights])

    @property
    def weights(self) -> Path | None:
        name = self.manifest.weights
        return self.folder / name if self.folder and name else None
