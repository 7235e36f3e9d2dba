"""A summary by a sequence-to-sequence model, of a story of any length."""

import logging
from collections.abc import Iterator
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from storyplan import sentence_ends, sentence_spans
from storyplan.cache import files_checksum
from storyplan.models.devices import choose_device
from storyplan.models.hub import loading, pinned_revision
from storyplan.models.onednn import pack_linear_layers
from storyplan_plugins.phrases import content_words
from storyplan_plugins.summary.extractive import central_sentences

#: A text this short is its own summary. Made to say more, a model invents it.
_SHORT_WORDS = 60
#: The summaries of a long story's parts are summarised again until they are this short.
_MOST_WORDS = 200
_MOST_TOKENS, _FEWEST_TOKENS = 142, 56
_WIDEST_WINDOW = 1024
#: A sentence with a smaller share of its words from the story is the model's own boilerplate.
_GROUNDED = 0.6

# transformers asks each user to mend a setting of BART's that it has already made up for.
logging.getLogger("transformers.generation.configuration_utils").addFilter(
    lambda record: "includes `forced_bos_token_id" not in record.getMessage()
)


def summarise(text: str, model: str, beams: int, device: str) -> str:
    if len(text.split()) <= _SHORT_WORDS:
        return text
    summariser = _load(model, device)
    parts = list(summariser.parts(text))
    summary = " ".join(_faithful(summariser.write(part, beams), part) for part in parts)
    is_long = len(parts) > 1 and _MOST_WORDS < len(summary.split()) < len(text.split())
    return summarise(summary, model, beams, device) if is_long else summary


@cache
def model_identity(model: str) -> str:
    with loading(model):
        return pinned_revision(model) or files_checksum([Path(model)])


class _Summariser:
    def __init__(self, model: str, device: str) -> None:
        with loading(model):
            self._tokenizer: Any = AutoTokenizer.from_pretrained(model)
            self._network: Any = AutoModelForSeq2SeqLM.from_pretrained(model, dtype=torch.float32)
        config = self._network.to(choose_device(device)).config
        if config.model_type == "bart":  # Others, such as T5, read their layers' weights directly.
            pack_linear_layers(self._network)
        task = (getattr(config, "task_specific_params", None) or {}).get("summarization", {})
        self._prefix: str = task.get("prefix", "")
        positions = getattr(config, "max_position_embeddings", _WIDEST_WINDOW)
        window = min(self._tokenizer.model_max_length, positions, _WIDEST_WINDOW)
        self._room = window - len(self._tokenizer(self._prefix).input_ids) - 8
        self._most = min(_MOST_TOKENS, window // 4)

    def parts(self, text: str) -> Iterator[str]:
        """Equal parts that fit the model's window, cut between sentences where there are any."""
        encoded = self._tokenizer(
            text,
            add_special_tokens=False,
            return_offsets_mapping=True,
            split_special_tokens=True,
            verbose=False,
        )
        ends = [end for _, end in encoded.offset_mapping]
        stops = {end for _, end in sentence_spans(text)}
        done = start = 0
        while (left := len(ends) - done) > self._room:
            size = ceil(left / ceil(left / (0.9 * self._room)))
            near = range(done + size // 2, done + self._room)
            fair = done + size - 1
            done = 1 + min(
                (at for at in near if ends[at] in stops),
                key=lambda at: abs(at - fair),
                default=fair,
            )
            yield text[start : ends[done - 1]]
            start = ends[done - 1]
        yield text[start:]

    @torch.inference_mode()
    def write(self, text: str, beams: int) -> str:
        inputs = self._tokenizer(
            self._prefix + text.strip(), return_tensors="pt", split_special_tokens=True
        ).to(self._network.device)
        written = self._network.generate(
            input_ids=inputs.input_ids,
            attention_mask=inputs.attention_mask,
            do_sample=False,
            num_beams=beams,
            no_repeat_ngram_size=3,
            min_length=min(_FEWEST_TOKENS, self._most // 2, inputs.input_ids.shape[1] // 4),
            max_length=self._most,
        )
        return str(self._tokenizer.decode(written[0], skip_special_tokens=True)).strip()


_load = cache(_Summariser)


def _faithful(summary: str, source: str) -> str:
    """Without a cut-off last sentence, or the helplines and credits that news models add."""
    summary = summary[: max(sentence_ends(summary), default=None)]
    known = content_words(source)
    sentences = (summary[start:end] for start, end in sentence_spans(summary))
    kept = [s for s in sentences if len((own := content_words(s)) & known) >= _GROUNDED * len(own)]
    return " ".join(kept or (source[start:end] for start, end in central_sentences(source, 2)))
