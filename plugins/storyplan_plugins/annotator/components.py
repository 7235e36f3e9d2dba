"""A spaCy component for each layer: `nlp.add_pipe("storyplan_frames")`, after sentences."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from storyplan import set_groups
from storyplan.abstraction.layers import VERB

if TYPE_CHECKING:
    from storyplan_plugins.annotator.reading import Reading

_latest: dict[bytes, Reading] = {}
_SENTENCES = ["token.is_sent_start"]


@Language.component(
    "storyplan_tags", requires=_SENTENCES, assigns=["token.pos", "token.tag", "token.lemma"]
)
def tags(doc: Doc) -> Doc:
    reading = _read(doc)
    found = dict(zip(reading.passage.tokens, reading.tags, strict=True))
    for token in doc:
        token.pos_, token.tag_, token.lemma_ = found.get(token.i, ("SPACE", "_SP", token.text))
    return doc


@Language.component("storyplan_entities", requires=_SENTENCES, assigns=["doc.ents"])
def entities(doc: Doc) -> Doc:
    reading = _read(doc)
    names = _in_tokens(reading, ((name.label, name.start, name.end) for name in reading.names))
    doc.set_ents(filter_spans(Span(doc, start, end, label) for label, start, end in names))
    return doc


@Language.component("storyplan_frames", requires=_SENTENCES, assigns=["doc.spans"])
def frames(doc: Doc) -> Doc:
    reading = _read(doc)
    spans = ([(VERB, verb, verb + 1), *arguments] for verb, arguments in reading.frames.items())
    set_groups(doc, "frames", (_in_tokens(reading, frame) for frame in spans))
    return doc


@Language.component("storyplan_clusters", requires=_SENTENCES, assigns=["doc.spans"])
def clusters(doc: Doc) -> Doc:
    reading = _read(doc)
    spans = ([(m.kind, m.start, m.end) for m in cluster] for cluster in reading.clusters)
    set_groups(doc, "clusters", (_in_tokens(reading, cluster) for cluster in spans))
    return doc


@Language.component("storyplan_kept", requires=_SENTENCES, assigns=["doc.spans"])
def kept(doc: Doc) -> Doc:
    reading = _read(doc)
    runs = groupby(range(len(reading.kept)), reading.kept.__getitem__)
    spans = [("", words[0], words[-1] + 1) for stays, run in runs if stays for words in [[*run]]]
    set_groups(doc, "kept", [_in_tokens(reading, spans)])
    return doc


COMPONENTS: dict[str, Callable[[Doc], Doc]] = {
    each.__name__: each for each in (tags, entities, frames, clusters, kept)
}


def _read(doc: Doc) -> Reading:
    """A doc passes through all components before the next starts, so they share one reading."""
    # spaCy imports this module whenever it makes any pipeline, so the network waits until here.
    from storyplan_plugins.annotator.network.passage import Passage
    from storyplan_plugins.annotator.reading import Reading

    key = doc.to_array(["ORTH", "SPACY", "SENT_START"]).tobytes()
    reading = _latest.get(key) or Reading(Passage.of(doc))
    _latest.clear()
    _latest[key] = reading
    return reading


def _in_tokens(
    reading: Reading, spans: Iterable[tuple[str, int, int]]
) -> list[tuple[str, int, int]]:
    tokens = reading.passage.tokens
    return [(label, tokens[start], tokens[end - 1] + 1) for label, start, end in spans]
