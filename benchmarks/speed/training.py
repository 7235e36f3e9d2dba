"""The same updates by storyplan, and by transformers' Trainer with peft."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from transformers import DataCollatorForSeq2Seq, Trainer, TrainingArguments

from benchmarks.speed.peers import DEVICE, ON_CPU
from benchmarks.speed.scoring import STORIES, labels, layouts
from benchmarks.speed.timing import beside, timed
from storyplan import Corpus, Training
from storyplan.models.base import DEFAULT_MODEL, DEFAULT_REVISION
from storyplan.models.huggingface import HuggingFaceModel
from storyplan.models.lora import add_adapter
from storyplan.progress import silent


def training(corpus: Corpus) -> Iterator[str]:
    taught, held_out = (
        layouts(corpus, "train", STORIES, "fist"),
        layouts(corpus, "valid", 3, "fist", 200),
    )
    ours, peer = (HuggingFaceModel(DEFAULT_MODEL, DEFAULT_REVISION, None, DEVICE) for _ in range(2))
    settings, encoded = Training(precision="float32"), list(map(ours.codec.encode, taught))
    peer.tokenizer.pad_token = peer.tokenizer.eos_token
    with TemporaryDirectory() as folder:
        _, seconds = timed(lambda: ours.fit(taught, [], settings, Path(folder), silent))
        adapted = add_adapter(peer.network, settings.rank, peer.revision)
        arguments = TrainingArguments(
            folder,
            per_device_train_batch_size=settings.batch_size,
            learning_rate=settings.peak_rate,
            weight_decay=0.01,
            num_train_epochs=1,
            use_cpu=ON_CPU,
            save_strategy="no",
            disable_tqdm=True,
        )
        rows = [{"input_ids": each.tokens, "labels": labels(each).tolist()} for each in encoded]
        trainer = Trainer(adapted, arguments, DataCollatorForSeq2Seq(peer.tokenizer), rows)
        _, theirs = timed(trainer.train)
    adapted.merge_and_unload().eval()

    def loss(model: HuggingFaceModel) -> float:
        costs = [cost for each in model.score(held_out) for cost in each]
        return sum(cost.nats for cost in costs) / sum(cost.tokens for cost in costs)

    tokens = sum(len(each.tokens) for each in encoded)
    line = beside(f"Train on {tokens:,} tokens", seconds, "Trainer with peft", theirs)
    yield f"{line}   held-out loss {loss(ours):.3f} and {loss(peer):.3f}"
