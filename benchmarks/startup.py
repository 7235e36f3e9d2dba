"""How long the commands that need no model take, beside an empty Click program."""

import subprocess
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

STORYPLAN = str(Path(sys.executable).with_name("storyplan"))
PEER = [sys.executable, "-c", "import click; click.group()(lambda: None)(['--help'])"]
COMMANDS = [["--help"], ["plugins"], ["chain", "--stages", "fist,fist", "Refused."]]
REPEATS = 15


def seconds(command: list[str]) -> float:
    times = []
    for _ in range(REPEATS):
        start = perf_counter()
        subprocess.run(command, capture_output=True, check=False)
        times.append(perf_counter() - start)
    return median(times)


if __name__ == "__main__":
    peer = seconds(PEER)
    print(f"{peer:.3f} s         an empty Click program")
    for arguments in COMMANDS:
        ours = seconds([STORYPLAN, *arguments])
        print(f"{ours:.3f} s  {ours / peer:.1f}x   storyplan {' '.join(arguments)}")
