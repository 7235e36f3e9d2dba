"""The standard layers, and how a `Doc` holds those that spaCy has no place for."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span

LAYERS = ("sentences", "tags", "entities", "frames", "clusters", "kept")
#: The label of a frame's first span.
VERB = "V"
#: One token. spaCy would take these marks off one by one, in quadratic time.
_LONG_RUN = r"(?<![\W_])[\W_]{12,}+"


class Frame(NamedTuple):
    verb: Span
    #: In the text's order, each with its role as its label.
    arguments: list[Span]


@cache
def english() -> Language:
    """The tokenizer and the vocabulary of every story's doc."""
    import spacy
    from spacy.util import compile_prefix_regex, compile_suffix_regex

    nlp = spacy.blank("en")
    prefixes = compile_prefix_regex([_LONG_RUN, *(nlp.Defaults.prefixes or ())])
    # People type a dash as in "China- gone", which would hide the name.
    suffixes = compile_suffix_regex([_LONG_RUN, *(nlp.Defaults.suffixes or ()), r"(?<=\w)-"])
    tokenizer: Any = nlp.tokenizer
    tokenizer.prefix_search, tokenizer.suffix_search = prefixes.search, suffixes.search
    return nlp


def set_sentences(doc: Doc, offsets: Iterable[int]) -> None:
    """Start a sentence with the first word at or after each of these characters."""
    import numpy as np

    words = np.flatnonzero(doc.to_array("IS_SPACE") == 0)
    firsts = np.searchsorted(doc.to_array("IDX")[words], np.fromiter(offsets, np.uint64))
    column: Any = np.full(len(doc), -1)
    # White space joins the sentence before it, or at the very start the one after.
    column[words[firsts[(firsts > 0) & (firsts < len(words))]]] = column[:1] = 1
    # One assignment for all tokens: spaCy scans the whole doc for each single one.
    doc.from_array(["SENT_START"], column.astype(np.uint64))


def set_groups(doc: Doc, layer: str, groups: Iterable[Iterable[tuple[str, int, int]]]) -> None:
    """Put groups of `(label, start, end)` tokens in `doc.spans[layer]`, with a span id for each."""
    from spacy.tokens import Span

    doc.spans[layer] = [
        Span(doc, start, end, label, span_id=str(number))
        for number, group in enumerate(groups)
        for label, start, end in group
    ]


def groups(doc: Doc, layer: str) -> list[list[Span]]:
    if layer not in doc.spans:
        raise KeyError(f"add {layer!r} to `needs`")
    spans: Sequence[Span] = list(doc.spans[layer])
    return [list(group) for _, group in groupby(spans, lambda span: span.id)]
