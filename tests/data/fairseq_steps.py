"""Run by the legacy interpreter: preprocess exported pairs, train tiny models, and score with them.

python fairseq_steps.py PAIRS WORK
"""

import json
import sys

import torch
from fairseq import checkpoint_utils
from fairseq_cli import preprocess, train

pairs, work = sys.argv[1:]
SIZES = [
    *("--encoder-embed-dim", "16", "--decoder-embed-dim", "16", "--decoder-out-embed-dim", "12"),
    *("--encoder-layers", "[(8, 3), (12, 4)]", "--decoder-layers", "[(12, 4)] * 2 + [(20, 3)]"),
]
MODELS = {
    "base": ["-a", "fconv_self_att_wp"],
    "plain": [
        *("-a", "fconv_self_att", "--encoder-attention", "True"),
        *("--self-attention", "[True, False, True]", "--decoder-attention", "[False, True, True]"),
        *("--multihead-self-attention-nheads", "2", "--multihead-attention-nheads", "4"),
    ],
    # Other options than its first model's, which the import must not confuse.
    "fusion": [
        *("-a", "fconv_self_att_wp", "--downsample", "False", "--pretrained", "True"),
        *("--pretrained-checkpoint", f"{work}/base/checkpoint_last.pt"),
    ],
}


def run(command, *arguments):
    sys.argv[1:] = arguments
    command.cli_main()


def log_chances(name):
    (model,), _, task = checkpoint_utils.load_model_ensemble_and_task(
        [f"{work}/{name}/checkpoint_last.pt"]
    )
    task.load_dataset("test")
    data = task.dataset("test")
    for index in range(len(data)):
        batch = data.collater([data[index]])
        with torch.no_grad():
            chances = model.eval()(**batch["net_input"])[0].log_softmax(-1)[0]
        yield {"target": batch["target"][0].tolist(), "chances": chances.tolist()}


splits = [f"--{split}pref={pairs}/{split}" for split in ("train", "valid", "test")]
run(preprocess, "-s", "source", "-t", "target", *splits, f"--destdir={work}/bin")
for name, options in MODELS.items():
    run(
        train,
        *(f"{work}/bin", *SIZES, *options, f"--save-dir={work}/{name}", "--cpu", "--num-workers=0"),
        *("--optimizer=adam", "--lr=0.01", "--batch-size=2", "--max-update=15"),
        "--no-epoch-checkpoints",
    )
with open(f"{work}/chances.json", "w") as file:  # noqa: PTH123
    json.dump({name: list(log_chances(name)) for name in MODELS}, file)
