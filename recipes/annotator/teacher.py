"""Model-made labels: a large spaCy pipeline tags, parses and finds names where no gold does."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import spacy
import torch
from pydantic import TypeAdapter
from spacy.tokens import Doc

from recipes.annotator.corpora import Document, Sentence, compressions, litbank
from storyplan import Corpus, Story
from storyplan.models.devices import has_bfloat16
from storyplan.storage import replacing
from storyplan_plugins.sentencizer import Sentencizer

TEACHER = "en_core_web_trf"
#: Many openings hold more names and styles than a few whole stories.
STORIES, SENTENCES_PER_STORY = 600, 22
_SENTENCES_PER_CALL = 100
_SAVED = TypeAdapter(dict[str, list[Document]])


def taught(data: Path, saved: Path) -> dict[str, list[Document]]:
    """The training corpora that lack syntax, with the teacher's labels added."""
    if not saved.exists():
        corpora = {
            "litbank": litbank(data, "train"),
            "compression": compressions(data, "train"),
            "stories": list(islice(_stories(data), STORIES)),
        }
        _label(chain.from_iterable(chain.from_iterable(corpora.values())))
        with replacing(saved) as partial:
            partial.write_bytes(_SAVED.dump_json(corpora))
    return _SAVED.validate_json(saved.read_bytes())


def _stories(data: Path) -> Iterator[Document]:
    for record in islice(Corpus(data / "writingprompts").read("train"), 0, None, 3):
        doc = Story(record.story or "").doc
        Sentencizer().annotate([doc], {"sentences"})
        sentences = ([token.text for token in each if not token.is_space] for each in doc.sents)
        yield [Sentence(words) for words in islice(sentences, SENTENCES_PER_STORY) if words]


def _label(sentences: Iterable[Sentence]) -> None:
    nlp, sentences = spacy.load(TEACHER), iter(sentences)
    while batch := list(islice(sentences, _SENTENCES_PER_CALL)):
        words = [word for sentence in batch for word in sentence.words]
        starts = [at == 0 for sentence in batch for at in range(len(sentence.words))]
        with torch.autocast("cpu", enabled=has_bfloat16(torch.device("cpu"))):
            doc = nlp(Doc(nlp.vocab, words, sent_starts=list(starts)))
        first = 0
        for sentence in batch:
            span = doc[first : first + len(sentence.words)]
            sentence.pos = [token.pos_ for token in span]
            sentence.tags = [token.tag_ for token in span]
            sentence.lemmas = [token.lemma_ for token in span]
            sentence.heads = [token.head.i - first for token in span]
            sentence.relations = [token.dep_ for token in span]
            sentence.names = [(e.label_, e.start - first, e.end - first) for e in span.ents]
            first = span.end
