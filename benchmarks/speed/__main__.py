"""Each kind of work beside its peers, in one run and with the same weights.

A GPU is used if there is one. Name a part twice to time it once the libraries are warm.

pip install ctranslate2 onnxruntime-genai onnx-ir
python -m benchmarks.speed WRITINGPROMPTS [PART ...]
"""

import argparse

from benchmarks.speed import commands, scale, scoring, training, writing
from storyplan import Corpus

PARTS = {
    "batch": writing.batch,
    "single": writing.single,
    "guidance": writing.guidance,
    "quality": scoring.quality,
    "first-word": commands.first_word,
    "training": training.training,
    "scoring": scoring.scoring,
    "commands": commands.every_command,
    "scale": scale.scale,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    for part in [PARTS[name] for name in arguments.parts or PARTS]:
        for line in part(arguments.corpus):
            print(line, flush=True)
