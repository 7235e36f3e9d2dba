"""Small stories and models for the tests. All text here is model-written."""

import json
from pathlib import Path
from random import Random

from storyplan import Corpus, Record
from storyplan.authoring.contract import AWKWARD as AWKWARD_FILE

DATA = Path(__file__).parent / "data"
ROOT = Path(__file__).parent.parent
AWKWARD = {record.id: record for record in Corpus(AWKWARD_FILE).read()}

_PEOPLE = ["Mira", "Tomas", "Ada", "Bram"]
_DEEDS = ["opened", "carried", "painted", "buried", "followed"]
_THINGS = ["brass key", "green lantern", "old ledger", "salt barrel", "silver bell", "torn map"]
_PLACES = ["harbour", "chapel", "tower", "market"]


def toy_stories(count, seed=0):
    """Stories of two or three paragraphs, regular enough for a tiny model to learn."""
    random = Random(seed)

    def paragraph(thing):
        return " ".join(
            f"{random.choice(_PEOPLE)} {random.choice(_DEEDS)} the {thing} "
            f"in the {random.choice(_PLACES)}."
            for _ in range(4)
        )

    stories = []
    for number in range(count):
        things = random.sample(_THINGS, random.randint(2, 3))
        story = "\n\n".join(map(paragraph, things))
        stories.append(Record(id=str(number), prompt=f"Tale {number} of the sea.", story=story))
    return stories


def write_corpus(path, splits):
    rows = [
        {
            "id": f"{split}-{record.id}",
            "prompt": record.prompt,
            "story": record.story,
            "split": split,
        }
        for split, records in splits.items()
        for record in records
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def tiny_tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    texts = [f"{r.prompt}\n### story\n### fist:\n{r.story}\n### keyword" for r in toy_stories(50)]
    trainer = trainers.BpeTrainer(
        vocab_size=420,
        special_tokens=["<|endoftext|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|endoftext|>")


def tiny_model(folder, architecture="llama", context=2048, **settings):
    """Save a random model of `architecture`, and return its folder."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    tokenizer = tiny_tokenizer()
    sizes = {"hidden_size": 48, "num_hidden_layers": 2, "intermediate_size": 96}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    ids = {"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": None}
    config = AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        max_position_embeddings=context,
        **sizes | heads | ids | settings,
    )
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
