"""A user's AllenNLP archives as an annotator. They run in the legacy environment."""

from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from storyplan import Annotator, Component, hookimpl, set_groups, source_checksum
from storyplan_plugins.allennlp.connection import ask

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

Group = list[tuple[str, int, int]]


class AllenNlp(Annotator):
    """Semantic roles and coreference from your own allennlp-models archives."""

    name = "allennlp"
    layers = frozenset({"frames", "clusters"})
    needs = ("sentences", "tags")

    srl: Path | None = Field(default=None, description="The archive that gives frames")
    coref: Path | None = Field(default=None, description="The archive that gives clusters")
    passage_tokens: int = Field(
        default=1500, ge=10, description="Coreference reads a longer story in passages of this"
    )

    @field_validator("srl", "coref")
    @classmethod
    def _found(cls, archive: Path | None) -> Path | None:
        archive = archive and archive.expanduser().resolve()
        if archive and not (archive.is_file() or (archive / "config.json").is_file()):
            raise ValueError(f"{archive} is no model.tar.gz, nor a folder unpacked from one")
        return archive

    def offers(self) -> Set[str]:
        return {layer for layer, each in [("frames", self.srl), ("clusters", self.coref)] if each}

    def uses_model(self) -> bool:
        return True

    def fingerprint(self) -> str:
        archives = [_version(each) for each in (self.srl, self.coref) if each]
        return f"{source_checksum(AllenNlp)} {archives}"

    def annotate(self, docs: Sequence[Doc], layers: Set[str]) -> None:
        for doc in docs:
            sentences = [[token for token in each if not token.is_space] for each in doc.sents]
            if self.srl and "frames" in layers:
                set_groups(doc, "frames", _frames(self.srl, sentences))
            if self.coref and "clusters" in layers:
                passages = list(_passages(sentences, self.passage_tokens))
                set_groups(doc, "clusters", _clusters(self.coref, passages))


def _frames(archive: Path, sentences: list[list[Token]]) -> Iterator[Group]:
    # A modal has no frame, as in PropBank.
    verbs = [
        [
            at
            for at, token in enumerate(each)
            if token.pos_ in ("VERB", "AUX") and token.tag_ != "MD"
        ]
        for each in sentences
    ]
    found = _ask("frames", archive, sentences=_words(sentences), verbs=verbs)
    for tokens, places, frames in zip(sentences, verbs, found, strict=True):
        for verb, spans in zip(places, frames, strict=True):
            roles = {"V": (verb, verb)}
            for role, (first, last) in spans:
                if not first <= verb <= last:
                    roles.setdefault(role, (first, last))
            yield [(role, *_range(tokens, *span)) for role, span in roles.items()]


def _clusters(archive: Path, passages: list[list[list[Token]]]) -> Iterator[Group]:
    found = _ask("clusters", archive, passages=list(map(_words, passages)))
    for sentences, clusters in zip(passages, found, strict=True):
        tokens = [token for sentence in sentences for token in sentence]
        for cluster in sorted(map(sorted, clusters)):
            yield [("", *_range(tokens, *span)) for span in cluster]


def _passages(sentences: list[list[Token]], most: int) -> Iterator[list[list[Token]]]:
    """Whole sentences where they fit: the model's memory grows faster than its text."""
    passage: list[list[Token]] = []
    for part in (each[at : at + most] for each in sentences for at in range(0, len(each), most)):
        if sum(map(len, passage)) + len(part) > most:
            yield passage
            passage = []
        passage.append(part)
    yield passage


def _words(sentences: list[list[Token]]) -> list[list[str]]:
    return [[token.text for token in sentence] for sentence in sentences]


def _range(tokens: list[Token], first: int, last: int) -> tuple[int, int]:
    """AllenNLP's spans include their last word, and count no white space."""
    return tokens[first].i, tokens[last].i + 1


def _ask(task: str, archive: Path, **inputs: object) -> Any:
    return ask({"task": task, "archive": str(archive), "version": _version(archive), **inputs})


def _version(archive: Path) -> str:
    """By sizes and times, as an archive may hold gigabytes."""
    files = (each.stat() for each in (archive, *sorted(archive.rglob("*"))))
    return str([(each.st_size, each.st_mtime_ns) for each in files])


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [AllenNlp]
