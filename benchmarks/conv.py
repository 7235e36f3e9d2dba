"""Sampling 250-word stories at the paper's size, beside fairseq-generate. One thread each.

python -m benchmarks.conv LEGACY_PYTHON [STORIES]

Both get the same checkpoint, which fairseq trains for one update on made-up words. Both times are
of whole commands, loading included.
"""

import os
import resource
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.speed.timing import STORYPLAN, timed
from storyplan import read_records

WORDS, PROMPT_WORDS = 250, 28
SIZES = {"source": 19_025, "target": 104_960}


class Outcome(NamedTuple):
    printed: str
    seconds: float
    processor_seconds: float


def run(folder: Path, command: list[str], options: str) -> Outcome:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, alone = spent(), os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    printed, seconds = timed(
        lambda: subprocess.check_output(
            [*command, *options.split()], cwd=folder, env=alone, text=True
        )
    )
    return Outcome(printed, seconds, spent() - before)


def write_data(folder: Path, stories: int) -> None:
    random = Random(0)
    for side, size in SIZES.items():
        # Each word ends a sentence, so that storyplan can stop at exactly the length asked for.
        words = [f"W{number}." for number in range(size - 4)]
        (folder / f"{side}.txt").write_text("".join(f"{word} 1\n" for word in words))
        lines = (" ".join(random.sample(words, PROMPT_WORDS)) for _ in range(stories))
        (folder / f"pairs.{side}").write_text("".join(f"{line}\n" for line in lines))


def main(legacy: str, stories: int) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)

        def fairseq(tool: str, options: str) -> Outcome:
            return run(folder, [legacy, "-m", f"fairseq_cli.{tool}"], options)

        write_data(folder, stories)
        fairseq(
            "preprocess",
            "-s source -t target --srcdict source.txt --tgtdict target.txt --destdir bin "
            "--trainpref pairs --validpref pairs --testpref pairs",
        )
        data = "bin -s source -t target --cpu --num-workers 0"
        fairseq(
            "train",
            f"{data} -a fconv_self_att_wp --optimizer sgd --lr 1e-6 --batch-size 1 --max-update 1 "
            "--disable-validation --no-epoch-checkpoints --no-save-optimizer-state --save-dir .",
        )
        run(folder, STORYPLAN, "fairseq import checkpoint_last.pt --dictionaries bin -o run")
        ours = run(
            folder,
            STORYPLAN,
            f"chain --run run --preset fan2019 --words {WORDS}:{WORDS} --prompts pairs.source "
            f"--batch-size {stories} --seed 1 --device cpu -o stories.jsonl",
        )
        our_words = sum(
            len((each.story or "").split()) for each in read_records(folder / "stories.jsonl")
        )
        theirs = fairseq(
            "generate",
            f"{data} --path checkpoint_last.pt --batch-size {stories} --beam 1 --sampling "
            f"--sampling-topk 10 --temperature 0.8 --min-len {WORDS} --max-len-b {WORDS}",
        )
    written = [line for line in theirs.printed.splitlines() if line.startswith("H-")]
    their_words = sum(len(line.split("\t")[2].split()) for line in written)
    for who, words, each in (("storyplan", our_words, ours), ("fairseq", their_words, theirs)):
        print(f"{who:10}{words:6} words {each.seconds:8.1f} s {each.processor_seconds:8.1f} CPU s")
    by_processor = theirs.processor_seconds / ours.processor_seconds
    print(f"{theirs.seconds / ours.seconds:.1f}x as fast; {by_processor:.1f}x by processor time")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 1)
