"""Makes FOLDER/srl and FOLDER/coref with AllenNLP. A script for the legacy environment.

allennlp_archives.py FOLDER VOCABULARY           BERT-base size with random weights, for timing
allennlp_archives.py FOLDER VOCABULARY CONLL     tiny, and trained on that OntoNotes file
"""

# mypy: disable-error-code="import-not-found"
from __future__ import annotations

import shutil
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
import transformers
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model

ADJUNCTS = ["ADV", "CAU", "DIR", "DIS", "EXT", "LOC", "MNR", "MOD", "NEG", "PRD", "PRP", "TMP"]
ROLES = ["V", *(f"ARG{number}" for number in range(6)), *(f"ARGM-{each}" for each in ADJUNCTS)]


def save_bert(folder: Path, vocabulary: Path, **sizes: Any) -> str:
    library: Any = transformers
    config = library.BertConfig(vocab_size=len(vocabulary.read_bytes().splitlines()), **sizes)
    library.BertModel(config).save_pretrained(folder)
    shutil.copyfile(vocabulary, folder / "vocab.txt")
    return str(folder)


def srl(bert: str) -> dict[str, Any]:
    return {
        "dataset_reader": {"type": "srl", "bert_model_name": bert},
        "model": {"type": "srl_bert", "bert_model": bert, "ignore_span_metric": True},
    }


def coref(
    bert: str, width: int = 768, hidden: int = 1500, span_words: int = 30, kept: float = 0.4
) -> dict[str, Any]:
    """The defaults are those of AllenNLP's SpanBERT recipe, at BERT-base's width."""
    encoder = {"type": "pretrained_transformer_mismatched", "model_name": bert, "max_length": 512}
    features = 20
    span = 3 * width + features
    layers = {"num_layers": 2, "hidden_dims": hidden, "activations": "relu"}
    return {
        "dataset_reader": {
            "type": "coref",
            "token_indexers": {"tokens": dict(encoder)},
            "max_span_width": span_words,
            "max_sentences": 110,
        },
        "model": {
            "type": "coref",
            "text_field_embedder": {"token_embedders": {"tokens": encoder}},
            "context_layer": {"type": "pass_through", "input_dim": width},
            "mention_feedforward": {"input_dim": span, **layers},
            "antecedent_feedforward": {"input_dim": 3 * span + features, **layers},
            "feature_size": features,
            "max_span_width": span_words,
            "spans_per_word": kept,
            "max_antecedents": 50,
            "coarse_to_fine": True,
            "inference_order": 2,
        },
    }


def random_archives(folder: Path, vocabulary: Path) -> None:
    """They are left unpacked, as packing takes longer than the benchmark."""
    bert = save_bert(folder / "bert-uncased", vocabulary)
    labels = Vocabulary()
    tags = ["O", *(f"{edge}-{role}" for role in ROLES for edge in "BI")]
    labels.add_tokens_to_namespace(tags, "labels")
    for name, config in [("srl", srl(bert)), ("coref", coref(bert))]:
        labels.save_to_files(folder / name / "vocabulary")
        Params(config).to_file(folder / name / "config.json")
        model = Model.from_params(vocab=labels, params=Params(config["model"]))
        torch.save(model.state_dict(), folder / name / "weights.th")


def trained_archives(folder: Path, vocabulary: Path, conll: Path) -> None:
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
    bert = save_bert(folder / "bert-uncased", vocabulary, hidden_size=32, **sizes)
    lessons = [("srl", srl(bert), conll.parent), ("coref", coref(bert, 32, 32, 2, 2.0), conll)]
    for name, config, data in lessons:
        config["train_data_path"] = str(data)
        config["data_loader"] = {"batch_size": 8, "shuffle": True}
        config["trainer"] = {"num_epochs": 3, "optimizer": {"type": "adam", "lr": 3e-3}}
        train_model(Params(config), folder / name)


if __name__ == "__main__":
    for models in ("coref", "structured_prediction"):  # This registers them.
        import_module(f"allennlp_models.{models}")
    torch.manual_seed(0)
    paths = [Path(each).resolve() for each in sys.argv[1:]]
    if len(paths) == 2:
        random_archives(*paths)
    else:
        trained_archives(*paths)
