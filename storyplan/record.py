"""The record: one story with its prompt and its levels."""

from hashlib import sha256
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, field_validator

FORMAT = 1
#: Left out of files where they say nothing.
_OPTIONAL = ("cast", "breaks", "cut", "kept_paragraphs", "seed", "checksums")


class Mention(BaseModel):
    """The words that one placeholder stands for."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    entity: str
    text: str


class Record(BaseModel):
    """What corpora yield, `abstract` and `chain` write, and `chain --from` reads."""

    # Keys of the user's own are carried along.
    model_config = ConfigDict(
        frozen=True, extra="allow", coerce_numbers_to_str=True, defer_build=True
    )

    format: int = FORMAT
    id: str = ""
    prompt: str = ""
    stages: list[str] = []
    #: One character a line, as `read_cast` takes them.
    cast: str = ""
    levels: dict[str, str] = {}
    mentions: list[Mention] = []
    story: str | None = None
    #: Where in `story` each paragraph after the first starts, in chains with an interleaved plan.
    breaks: list[int] = []
    #: The story was cut short, so its last words are not its ending.
    cut: bool = False
    #: Of a story with an interleaved plan that is part written: the paragraphs so far.
    kept_paragraphs: list[str] = []
    seed: int | None = None
    #: A checksum of each level as it was written, which shows later whether it was edited.
    checksums: dict[str, str] = {}

    @field_validator("prompt", "cast", mode="before")
    @classmethod
    def _text_as_typed(cls, text: object) -> object:
        return "" if text is None else _joined(text)

    @field_validator("stages", mode="before")
    @classmethod
    def _stages_as_typed(cls, stages: object) -> object:
        return stages.replace(",", " ").split() if isinstance(stages, str) else stages

    @field_validator("levels", mode="before")
    @classmethod
    def _levels_as_typed(cls, levels: object) -> object:
        """A list of lines is a level too, and a null level is missing."""
        if not isinstance(levels, dict):
            return levels or {}
        return {name: _joined(text) for name, text in levels.items() if text is not None}

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def with_levels(self, levels: dict[str, str]) -> Self:
        """This record with `levels` as its unedited levels."""
        checksums = {name: _checksum(text) for name, text in levels.items()}
        return self.replace(levels=levels, checksums=checksums)

    def fields(self) -> dict[str, Any]:
        unset = {key for key in _OPTIONAL if getattr(self, key) == Record.model_fields[key].default}
        return self.model_dump(exclude=unset)

    def sections(self) -> list[tuple[str, str]]:
        parts = [("prompt", self.prompt or None), *self.levels.items(), ("story", self.story)]
        return [(name, text) for name, text in parts if text is not None]

    def has_same_words(self) -> bool:
        """Whether each placeholder stands for the same words wherever it occurs."""
        return len(set(self.mentions)) == len({each.entity for each in self.mentions})

    def was_written(self, level: str, text: str) -> bool:
        """Whether `text` is `level` as storyplan wrote it."""
        return self.checksums.get(level) == _checksum(text)


def _joined(text: object) -> object:
    lines = isinstance(text, list) and all(isinstance(line, str) for line in text)
    return "\n".join(text) if isinstance(text, list) and lines else text


def _checksum(text: str) -> str:
    # The letter keeps YAML from reading a checksum as a number.
    return "c" + sha256(text.encode()).hexdigest()[:8]
