"""Runs AllenNLP archives. This is a script for the legacy environment's Python 3.8."""

# mypy: disable-error-code="import-not-found"
from __future__ import annotations

import json
import os
import signal
import sys
from functools import lru_cache
from typing import Any

# AllenNLP's predictors are left out, as they would download spaCy models and NLTK data.
from allennlp.data import Token
from allennlp.data.dataset_readers.dataset_utils import bio_tags_to_spans
from allennlp.models.archival import load_archive
from allennlp_models.coref import CoreferenceResolver
from allennlp_models.structured_prediction import SemanticRoleLabeler, SrlBert

VERBS_AT_ONCE = 16
#: The most words on each side of a verb that are read.
REACH = 256


def frames(
    model: Any, reader: Any, sentences: list[list[str]], verbs: list[list[int]]
) -> list[list[Any]]:
    """For each verb of each sentence, its `(role, (first, last))` spans in order."""
    if not isinstance(model, (SrlBert, SemanticRoleLabeler)):
        raise TypeError(f"it holds a {type(model).__name__}, not a model of semantic roles")
    most = model.bert_model.config.max_position_embeddings if isinstance(model, SrlBert) else None
    windows = {
        (number, verb): _window(reader, words, verb, most)
        for number, words in enumerate(sentences)
        for verb in verbs[number]
    }
    order = sorted(windows, key=lambda key: len(windows[key][1]["tokens"]))
    found = {}
    for at in range(0, len(order), VERBS_AT_ONCE):
        batch = order[at : at + VERBS_AT_ONCE]
        for key, output in zip(batch, _predict(model, reader, [windows[key][1] for key in batch])):
            tags = ["O"] * windows[key][0] + output["tags"]
            found[key] = sorted(bio_tags_to_spans(tags), key=lambda span: span[1])
    return [[found[number, verb] for verb in each] for number, each in enumerate(verbs)]


def _window(reader: Any, words: list[str], verb: int, most: int | None) -> tuple[int, Any]:
    """As much around a verb as fits in `most` word pieces: where it starts, and its instance."""
    reach = REACH
    while True:
        places = range(max(verb - reach, 0), min(verb + reach + 1, len(words)))
        tokens = [Token(words[at]) for at in places]
        instance = reader.text_to_instance(tokens, [int(at == verb) for at in places])
        if not (most and reach and len(instance["tokens"]) > most):
            return places.start, instance
        reach = reach * 3 // 4


def clusters(model: Any, reader: Any, passages: list[list[list[str]]]) -> list[Any]:
    """For each passage, its clusters of `(first, last)` words."""
    if not isinstance(model, CoreferenceResolver):
        raise TypeError(f"it holds a {type(model).__name__}, not a model of coreference")
    if reader._wordpiece_modeling_tokenizer:
        raise TypeError("its spans are of word pieces, and only spans of words are supported")
    reader._max_sentences = None  # It would silently drop the rest.

    def resolve(sentences: list[list[str]]) -> Any:
        # With so few words the model keeps no pair of spans, and may fail.
        if model._spans_per_word * sum(map(len, sentences)) < 2:
            return []
        return _predict(model, reader, [reader.text_to_instance(sentences)])[0]["clusters"]

    return list(map(resolve, passages))


def _predict(model: Any, reader: Any, instances: list[Any]) -> Any:
    for instance in instances:
        reader.apply_token_indexers(instance)
    return model.forward_on_instances(instances)


@lru_cache(maxsize=2)
def _load(archive: str, version: str) -> tuple[Any, Any]:
    loaded = load_archive(archive)
    return loaded.model.eval(), loaded.validation_dataset_reader


def _reply(task: str, archive: str, version: str, **inputs: Any) -> dict[str, Any]:
    tasks: dict[str, Any] = {"frames": frames, "clusters": clusters}
    try:
        return {"answer": tasks[task](*_load(archive, version), **inputs)}
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return {
            "error": f"AllenNLP can't get {task} from {archive}: {cause} ({type(error).__name__}). "
            "Check that it is the right archive and whole, and that the BERT it names is at hand."
        }


def main() -> None:
    # Unwinding deletes an archive that is half unpacked.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    # Whatever the libraries print must not pass for a reply.
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)
        for line in sys.stdin:
            print(json.dumps(_reply(**json.loads(line)), default=int), file=replies, flush=True)


if __name__ == "__main__":
    main()
