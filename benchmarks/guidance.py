"""How well the starter follows the plans of human stories, and what that costs its prose.

python -m benchmarks.guidance WRITINGPROMPTS FOLDER [CHAIN ...] [--stories 100] [--guidance 1]

FOLDER gets the stories, to be read. Those that it already has are not written again.
"""

import argparse
from collections.abc import Iterable, Sequence
from functools import cache
from math import log
from pathlib import Path

import torch

from storyplan import (
    Chain,
    Corpus,
    Plugins,
    Record,
    Sampling,
    Target,
    Words,
    Writer,
    Writing,
    abstract,
    find_target,
    read_records,
    write_records,
)
from storyplan.models.huggingface import HuggingFaceModel
from storyplan.models.onnx.convert import convert
from storyplan.models.onnx.runtime import Runtime
from storyplan.selection import select
from storyplan_plugins.metrics.faults import loops

JUDGE = "HuggingFaceTB/SmolLM2-360M-Instruct"
HUMAN_WORDS = 150
#: An outline has its own length.
CHAINS = {"fist": None, "keyword": Words(1, 300), "srl": Words(1, 300)}


def written(human: Sequence[Record], chain: str, guidance: float, folder: Path) -> list[Record]:
    if not (path := folder / f"{chain}.jsonl").exists():
        writer = Writer(sampling=Sampling(guidance=guidance), words=CHAINS[chain])
        write_records(writer.complete(list(abstract(human, chain)), seed=0), path)
    return list(read_records(path))


def followed(stories: Sequence[Record], chain: Chain) -> float:
    """The share of verbs that come in order; with no verbs, of phrases that are in their place."""
    writing = Writing(stories, stories, Words(), Plugins(), list, chain)
    found = wanted = 0
    for story in stories:
        matches = list(writing.matches(story))
        if verbs := [each.target for each in matches if each.target.role == "verb"]:
            found, wanted = found + _in_order(verbs, story.story or ""), wanted + len(verbs)
        else:
            found, wanted = found + sum(bool(m.place) for m in matches), wanted + len(matches)
    return found / wanted


def bits_per_byte(stories: Iterable[Record]) -> float:
    """Of the text alone, with no prompt or plan, under the judge in 8 bits."""
    model, runtime = _judge()
    nats = size = 0.0
    for text in (each.story or "" for each in stories):
        opening = [*runtime.facts.opening, *model.codec.encode_text(" story\n")]
        tokens = model.codec.encode_text(text)
        logits = torch.from_numpy(runtime.read(opening + tokens[:-1])[-len(tokens) :])
        nats += float(torch.nn.functional.cross_entropy(logits, torch.tensor(tokens))) * len(tokens)
        size += len(text.encode())
    return nats / size / log(2)


@cache
def _judge() -> tuple[HuggingFaceModel, Runtime]:
    conversion = convert(model := HuggingFaceModel(JUDGE, device="cpu"))
    assert conversion, "The judge does not survive rounding."
    return model, Runtime(conversion)


def _in_order(targets: Sequence[Target], text: str) -> int:
    """The most targets that the text holds in their own order."""
    # For each count, where the earliest sequence of that many ends.
    ends = [0]
    for target in targets:
        places = find_target(target, text)
        for count in reversed(range(len(ends))):
            if later := [end for start, end in places if start >= ends[count]]:
                ends[count + 1 : count + 2] = [min([later[0], *ends[count + 1 : count + 2]])]
    return len(ends) - 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("folder", type=Path)
    parser.add_argument("chains", nargs="*", metavar="CHAIN", help=", ".join(CHAINS))
    parser.add_argument("--stories", type=int, default=100)
    parser.add_argument("--guidance", type=float, default=1)
    parser.add_argument("--no-judge", action="store_true")
    given = parser.parse_args()
    human = list(select(given.corpus, "valid", given.stories, HUMAN_WORDS))
    rows = {"human": human}
    for name in given.chains or CHAINS:
        rows[name] = written(human, name, given.guidance, given.folder)
    for name, stories in rows.items():
        words = sum(len((each.story or "").split()) for each in stories) / len(stories)
        looping = sum(loops(each.story or "") for each in stories)
        line = f"{name:8}{words:5.0f} words {looping:3} loop"
        if name in CHAINS:
            line += f" {followed(stories, Chain.parse(name, Plugins())):7.1%} followed"
        print(
            line if given.no_judge else f"{line} {bits_per_byte(stories):7.3f} bits per byte",
            flush=True,
        )
