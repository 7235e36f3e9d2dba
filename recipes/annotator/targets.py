"""Mentions as the network is to find them: each with a head word of its own."""

from collections.abc import Iterator

from recipes.annotator.batches import Batch
from recipes.annotator.corpora import Sentence
from storyplan_plugins.annotator.network.mentions import LABELS, Mention
from storyplan_plugins.pronouns import SUBJECT

_KINDS = {"PROP": "name", "NOM": "noun", "PRON": "pronoun"}
_LABELS = {"PER": "PERSON", "VEH": "VEHICLE"}


def gold_mentions(batch: Batch) -> dict[Mention, str]:
    """LitBank's mentions, with their entities. The teacher's parse gives the heads."""
    found = {}
    for first, sentence in batch.placed:
        taken: set[int] = set()
        for start, end, label, kind, entity in sorted(sentence.mentions, key=lambda m: m[1] - m[0]):
            # "Ada and Bram" has the head "and", since "Ada" heads a mention already.
            options = [_head(sentence, start, end)]
            options += [at for at in range(start, end) if sentence.pos[at] == "CCONJ"]
            if (head := next((at for at in options if at not in taken), None)) is not None:
                taken.add(head)
                span = (first + start, first + end, first + head)
                found[Mention(*span, _KINDS[kind], _LABELS.get(label, label))] = entity
    return found


def taught_mentions(batch: Batch) -> Iterator[Mention]:
    """The teacher's names, with titles and no possessive as LitBank has them, and pronouns."""
    for first, sentence in batch.placed:
        for label, start, end in sentence.names:
            end -= sentence.tags[end - 1] == "POS"
            if label in LABELS and start < end:
                head = _head(sentence, start, end)
                while start and _is_title(sentence, start - 1, head):
                    start -= 1
                yield Mention(first + start, first + end, first + head, "name", label)
        for at, word in enumerate(sentence.words):
            if SUBJECT.get(word.lower()) in ("i", "he", "she") and "PRP" in sentence.tags[at]:
                yield Mention(first + at, first + at + 1, first + at, "pronoun", "PERSON")


def _is_title(sentence: Sentence, at: int, head: int) -> bool:
    if sentence.heads[at] < at or sentence.heads[at] > head:
        return False
    return sentence.words[at].lower() == "the" or (
        sentence.relations[at] == "compound" and sentence.words[at][0].isupper()
    )


def _head(sentence: Sentence, start: int, end: int) -> int:
    """The word that most of the span hangs on."""

    def top(at: int) -> int:
        while sentence.heads[at] != at and start <= sentence.heads[at] < end:
            at = sentence.heads[at]
        return at

    tops = [top(at) for at in range(start, end)]
    return max(tops, key=lambda at: (sentence.words[at][0].isalnum(), tops.count(at), at))
