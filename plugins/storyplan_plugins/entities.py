"""The two entity levels of Fan et al. (2019): placeholders by name, and by coreference."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import mode
from typing import TYPE_CHECKING

from pydantic import Field, field_validator

from storyplan import Component, EntityLevel, Story, hookimpl
from storyplan_plugins.pronouns import FORMS, SUBJECT

if TYPE_CHECKING:
    from spacy.tokens import Span

#: People, organisations and places, as OntoNotes and CoNLL pipelines label them.
_LABELS = {"PERSON", "PER", "ORG", "GPE", "LOC", "FAC"}


class Ner(EntityLevel):
    """The story with a placeholder for each name. Identical names share one."""

    name = "ner"
    needs = ("entities",)
    same_words = True

    def entities(self, story: Story) -> Iterable[list[Span]]:
        return _by_text(_names(story)).values()


class Coref(EntityLevel):
    """The story with one placeholder for all mentions of the same entity."""

    name = "coref"
    needs = ("entities", "clusters")

    keep_pronouns: str = Field(
        "i,we,you", description=f"Pronouns that stay as text: all, none or any of {','.join(FORMS)}"
    )
    mention_words: int = Field(
        default=6, ge=1, description="A longer mention stays as text unless a name"
    )

    @field_validator("keep_pronouns")
    @classmethod
    def _in_subject_forms(cls, typed: str) -> str:
        words = typed.lower().replace(",", " ").split() or ["none"]
        if words in (["all"], ["none"]):
            return words[0]
        if not SUBJECT.keys() >= set(words):
            raise ValueError(f"write all, none or any of {','.join(FORMS)}")
        return ",".join(subject for subject in FORMS if subject in map(SUBJECT.get, words))

    def entities(self, story: Story) -> Iterable[list[Span]]:
        """Where mentions overlap, a name wins, and then the shorter and the earlier."""
        mentions = [
            (span, number)
            for number, cluster in enumerate(story.clusters)
            for span in cluster
            if len(cluster) > 1
        ]
        mentions.sort(key=lambda each: (len(each[0]), each[0].start))
        entities = _named(story)
        taken = {token.i for names in entities.values() for name in names for token in name}
        for span, number in mentions:
            if self._is_replaced(span) and taken.isdisjoint(tokens := range(span.start, span.end)):
                taken.update(tokens)
                entities[number].append(span)
        if self.keep_pronouns == "none":
            return entities.values()
        # Where "her brother" stays as text, so does the "he" that refers to him.
        described = {number for span, number in mentions if _describes(span)}
        return [
            spans
            for key, spans in entities.items()
            if key not in described or any(map(_describes, spans))
        ]

    def hides(self, pronoun: str) -> bool:
        return self.keep_pronouns != "all" and pronoun not in self.keep_pronouns.split(",")

    def _is_replaced(self, mention: Span) -> bool:
        if subject := SUBJECT.get(mention.text.lower()):
            return self.hides(subject)
        return _describes(mention) and len(mention.text.split()) <= self.mention_words


def _describes(mention: Span) -> bool:
    return mention.text.lower() not in SUBJECT and mention.text.lower() not in ("here", "there")


def _named(story: Story) -> dict[int | str, list[Span]]:
    """The names, by their cluster's number. One outside any joins its namesakes."""
    # Another annotator's name may start elsewhere than the mention does: "Bennet", "Mr. Bennet".
    # The shortest mention that ends with it is its own: "France", not "the king of France".
    spans = [(span, number) for number, cluster in enumerate(story.clusters) for span in cluster]
    own = {span.end: number for span, number in sorted(spans, key=lambda each: -len(each[0]))}
    by_end = {end: number for end, number in own.items() if len(story.clusters[number]) > 1}
    entities: dict[int | str, list[Span]] = defaultdict(list)
    for text, names in _by_text(_names(story)).items():
        clustered = [by_end[name.end] for name in names if name.end in by_end]
        usual: int | str = mode(clustered) if clustered else text
        for name in names:
            entities[by_end.get(name.end, usual)].append(name)
    return entities


def _names(story: Story) -> Iterator[Span]:
    for name in story.doc.ents:
        # Some pipelines take the possessive into the name.
        bare = name[:-1] if name[-1].lower_ in ("'s", "’s", "'", "’") else name
        if name.label_ in _LABELS and bare.text.strip():
            yield bare


def _by_text(spans: Iterable[Span]) -> dict[str, list[Span]]:
    alike = defaultdict(list)
    for span in spans:
        alike[span.text].append(span)
    return alike


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Ner, Coref]
