"""The units that each of the three spellers writes in."""

from collections import Counter
from collections.abc import Sequence

from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

from storyplan_plugins.filler.network.speller import WORD, as_bytes

PIECES, WORDS = 1500, 2500


def learn_units(mentions: Sequence[str]) -> dict[str, list[str]]:
    texts = [as_bytes(mention) for mention in mentions]
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(WORD.pattern), "isolated")
    tokenizer.train_from_iterator(
        texts, trainers.BpeTrainer(vocab_size=PIECES, show_progress=False)
    )
    words = Counter(word for text in texts for word in WORD.findall(text))
    return {
        "char": [],
        "bpe": sorted(piece for piece in tokenizer.get_vocab() if len(piece) > 1),
        "word": [word for word, count in words.most_common(WORDS) if count > 1],
    }
