"""The gold corpora, each read as documents of labelled sentences."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple


class GoldMention(NamedTuple):
    start: int
    end: int
    label: str
    kind: str
    entity: str


@dataclass
class Sentence:
    """Words with whatever labels their corpus has. Spans end exclusively."""

    words: list[str]
    pos: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    lemmas: list[str] = field(default_factory=list)
    #: The root is its own head.
    heads: list[int] = field(default_factory=list)
    relations: list[str] = field(default_factory=list)
    frames: dict[int, list[tuple[str, int, int]]] = field(default_factory=dict)
    mentions: list[GoldMention] = field(default_factory=list)
    #: The teacher's named entities.
    names: list[tuple[str, int, int]] = field(default_factory=list)
    kept: list[bool] = field(default_factory=list)


Document = list[Sentence]


def propbank(data: Path, split: str) -> list[Document]:
    documents: dict[str, Document] = {}
    for row in _rows(data / "propbank-ewt" / f"{split}.jsonl"):
        frames = {
            frame["predicate"]: [(arg["label"], arg["start"], arg["end"]) for arg in frame["args"]]
            for frame in row["frames"]
            if row["upos"][frame["predicate"]] in ("VERB", "AUX")
        }
        heads = [head - 1 if head else at for at, head in enumerate(row["heads"])]
        documents.setdefault(row["sent_id"].rpartition("-")[0], []).append(
            Sentence(
                row["words"], row["upos"], row["xpos"], row["lemmas"], heads, row["deprels"], frames
            )
        )
    return list(documents.values())


def litbank(data: Path, split: str) -> list[Document]:
    documents = []
    for path in sorted((data / "litbank" / split).glob("*.txt")):
        document = [Sentence(line.split(" ")) for line in path.read_text("utf-8").splitlines()]
        rows = [row.split("\t") for row in path.with_suffix(".ann").read_text("utf-8").splitlines()]
        entities = {row[1]: row[2] for row in rows if row[0] == "COREF"}
        for _, key, line, start, last_line, last, _, label, kind in (
            row for row in rows if row[0] == "MENTION"
        ):
            sentence = document[int(line)]
            end = int(last) + 1 if line == last_line else len(sentence.words)
            sentence.mentions.append(
                GoldMention(int(start), end, label, kind, entities.get(key, key))
            )
        documents.append(document)
    return documents


def compressions(data: Path, split: str) -> list[Document]:
    documents = []
    for row in _rows(data / "sentence-compression" / f"{split}.jsonl"):
        words = row["source"].split()
        kept = _alignment(row["source"].lower().split(), row["compression"].lower().split())
        documents.append([Sentence(words, kept=[at in kept for at in range(len(words))])])
    return documents


def _alignment(source: list[str], short: list[str]) -> set[int]:
    """Where the words of `short` stand in `source`, in as few runs as can be."""

    @cache
    def best(done: int, after: int) -> tuple[float, tuple[int, ...]]:
        if done == len(short):
            return 0, ()
        options = [
            (best(done + 1, at + 1), at)
            for at in range(after, len(source))
            if source[at] == short[done]
        ]
        return min(
            ((runs + (at > after), (at, *rest)) for (runs, rest), at in options),
            default=(float("inf"), ()),
        )

    runs, places = best(0, 0)
    if runs == float("inf"):
        raise ValueError(f"Not a deletion: {' '.join(short)}")
    return set(places)


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
