"""An installed spaCy pipeline, such as `en_core_web_sm`, as an annotator."""

from collections.abc import Sequence, Set
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from storyplan.abstraction.annotator import Annotator
from storyplan.abstraction.layers import set_sentences
from storyplan.cache import files_checksum, source_checksum
from storyplan.errors import StoryplanError, first_line

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_ASSIGNS = {
    "sentences": {"token.is_sent_start"},
    "tags": {"token.tag", "token.lemma"},
    "entities": {"doc.ents"},
}


class SpacyPipeline(Annotator):
    name = "spacy"
    layers = frozenset(_ASSIGNS)

    pipeline: str

    def offers(self) -> Set[str]:
        nlp = _load(self.pipeline)
        assigned = {each for name in nlp.pipe_names for each in nlp.get_pipe_meta(name).assigns}
        return {layer for layer, needed in _ASSIGNS.items() if needed <= assigned}

    def fingerprint(self) -> str | None:
        folder = _load(self.pipeline).path
        return folder and files_checksum([Path(folder)]) + source_checksum(SpacyPipeline)

    def annotate(self, docs: Sequence[Doc], layers: Set[str]) -> None:
        for doc in docs:
            # It may cut tokens its own way, so its layers come over by their characters.
            theirs = _load(self.pipeline)(doc.text)
            if "sentences" in layers:
                set_sentences(doc, (sentence.start_char for sentence in theirs.sents))
            if "tags" in layers:
                _copy_tags(theirs, doc)
            if "entities" in layers:
                _copy_entities(theirs, doc)


def _copy_tags(source: Doc, target: Doc) -> None:
    at = 0
    for token in target:
        while at + 1 < len(source) and source[at + 1].idx <= token.idx:
            at += 1
        token.pos_, token.tag_, token.lemma_ = source[at].pos_, source[at].tag_, source[at].lemma_


def _copy_entities(source: Doc, target: Doc) -> None:
    from spacy.util import filter_spans

    spans = (
        target.char_span(each.start_char, each.end_char, each.label_, alignment_mode="expand")
        for each in source.ents
    )
    target.set_ents(filter_spans(filter(None, spans)))


@cache
def _load(pipeline: str) -> Language:
    import spacy

    try:
        return spacy.load(pipeline)
    except Exception as error:  # Loading runs the pipeline's own code.
        cause = first_line(error)
        raise StoryplanError(
            f"--annotator {pipeline} is neither an annotator that `storyplan plugins` lists, nor "
            f"a spaCy pipeline that loads: {cause}."
        ) from error
