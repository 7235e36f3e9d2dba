"""A vector for each word, from one pass of a small transformer."""

from collections.abc import Iterator
from itertools import chain

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from storyplan_plugins.annotator.network.passage import Passage
from storyplan_plugins.neural.blocks import DROPOUT, BothWays, Features, in_rows, pick

#: Sentences are read together up to this many word pieces.
_WINDOW = 112
#: With `MAX_SENTENCE`, this keeps any sentence within the transformer's 512 positions.
_PIECES_PER_WORD = 4
_WINDOWS_PER_BATCH = 12


class Encoder(nn.Module):
    def __init__(self, transformer: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__()
        width = transformer.config.hidden_size
        self.transformer, self.tokenizer = transformer, tokenizer
        # The transformer is uncased, and a window may open in the middle of a quotation.
        self.hints = Features([4, 2, 2, 2], width)
        self.context = BothWays(width, width)
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, passage: Passage) -> Tensor:
        """(words, width)"""
        if not passage.words:
            return torch.zeros(0, self.transformer.config.hidden_size)
        pieces = self._pieces(passage.words)
        counts = torch.tensor([len(each) for each in pieces])
        firsts = torch.cat([torch.zeros(1, dtype=torch.long), counts.cumsum(0)])
        ids, owners = torch.tensor(list(chain(*pieces))), torch.repeat_interleave(counts)
        clues = (
            torch.tensor([_shape(word) for word in passage.words])[owners],
            (passage.bounds[:, 0] == torch.arange(len(counts)))[owners],
            (passage.quotations[:, 0] >= 0)[owners],
            firsts[owners] == torch.arange(len(ids)),
        )
        windows = torch.tensor(list(_windows(passage.sentences, firsts.tolist())))
        summed = torch.zeros(len(counts), self.transformer.config.hidden_size)
        for _, places, real in in_rows(firsts[windows], _WINDOWS_PER_BATCH):
            states = self._read(ids[places], self.hints(*(clue[places] for clue in clues)), real)
            summed.index_add_(0, owners[places[real]], states[real].float())
        means, vectors = summed / counts[:, None], torch.empty_like(summed)
        for _, words, real in in_rows(windows, 4 * _WINDOWS_PER_BATCH):
            states = pick(means, words)
            vectors[words[real]] = self.norm(states + self.context(states, real))[real]
        return self.dropout.forward(vectors)

    def _pieces(self, words: list[str]) -> list[list[int]]:
        distinct = list(dict.fromkeys(words))
        encoded = self.tokenizer(distinct, add_special_tokens=False, split_special_tokens=True)
        unknown = [self.tokenizer.unk_token_id]
        pieces = dict(zip(distinct, encoded["input_ids"], strict=True))
        return [pieces[word][:_PIECES_PER_WORD] or unknown for word in words]

    def _read(self, ids: Tensor, hints: Tensor, real: Tensor) -> Tensor:
        """The transformer's states, for windows that this puts between its two marks."""
        ids = nn.functional.pad(ids, (1, 1), value=self.tokenizer.cls_token_id)
        ids[torch.arange(len(ids)), real.sum(1) + 1] = self.tokenizer.sep_token_id
        hints = nn.functional.pad(hints * real[..., None], (0, 0, 1, 1))
        states: Tensor = self.transformer(
            inputs_embeds=self.transformer.get_input_embeddings()(ids) + hints,
            attention_mask=nn.functional.pad(real, (2, 0), value=True),
        ).last_hidden_state
        return states[:, 1:-1]


def _windows(sentences: list[tuple[int, int]], firsts: list[int]) -> Iterator[tuple[int, int]]:
    opening = 0
    for start, end in sentences:
        if start > opening and firsts[end] - firsts[opening] > _WINDOW:
            yield opening, start
            opening = start
    yield opening, sentences[-1][1]


def _shape(word: str) -> int:
    return 0 if word.islower() else 1 if word.istitle() else 2 if word.isupper() else 3
