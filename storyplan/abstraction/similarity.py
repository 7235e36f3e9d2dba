"""Sentence embeddings, to find where an unbroken story changes its subject."""

from functools import cache
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from storyplan.models.hub import loading

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_BATCH = 8
_MAX_TOKENS = 256


@torch.inference_mode()
def neighbour_similarities(sentences: list[str]) -> list[float]:
    """The cosine between each sentence and the next."""
    tokenizer, encoder = _load()
    vectors = torch.empty(len(sentences), encoder.config.hidden_size)
    # Sentences of like length need little padding.
    order = sorted(range(len(sentences)), key=lambda index: len(sentences[index]))
    for start in range(0, len(order), _BATCH):
        rows = order[start : start + _BATCH]
        batch = tokenizer(
            [sentences[row] for row in rows],
            padding=True,
            truncation=True,
            max_length=_MAX_TOKENS,
            return_tensors="pt",
        )
        states = encoder(**batch).last_hidden_state
        vectors[rows] = (states * batch["attention_mask"].unsqueeze(-1)).sum(1)
    return torch.cosine_similarity(vectors[:-1], vectors[1:]).tolist()


@cache
def _load() -> tuple[Any, Any]:
    with loading(ENCODER):
        return (
            AutoTokenizer.from_pretrained(ENCODER, revision=REVISION),
            AutoModel.from_pretrained(ENCODER, revision=REVISION),
        )
