"""The action plan of Fan et al. (2019): verbs with their semantic arguments."""

import re
from collections.abc import Mapping

from pydantic import Field

from storyplan import (
    Component,
    Frame,
    Plan,
    Ratio,
    Story,
    StoryplanError,
    Target,
    find_placeholders,
    hookimpl,
)
from storyplan_plugins.srl import grammar
from storyplan_plugins.srl.wording import argument_text, verb_text

_CORE = [f"ARG{number}" for number in range(6)]
#: A shortened argument has lost its articles, and perhaps an adjective or two.
_DROPPED_WORDS = 3
#: As in "gave up not".
_MOST_VERB_WORDS = 3
_MOST_USUAL_FIELDS = 5
#: It names no action, and a text that is led to it says it twice: "it's not is".
_COPULA = re.compile(r"(?:am|are|be|been|being|is|was|were)(?:n['’]t)?(?!\S)", re.I)
_JOINING_WORDS = {"a", "an", "and", "at", "but", "for", "in", "its", "of", "on", "or", "the", "to"}


class Srl(Plan):
    """A line for each sentence: its frames, each `verb | subject | object`, between semicolons."""

    name = "srl"
    needs = ("sentences", "tags", "frames")
    max_words = 1500
    proportion = 0.85
    focus_name = "verb attention"

    auxiliaries: bool = Field(False, description='Give frames to the likes of "had" in "had left"')
    argument_words: int = Field(
        3, ge=0, description="Shorten arguments to this; 0 leaves them whole"
    )
    negation: bool = Field(True, description='Put "not" after a negated verb')
    verb_attention: bool = Field(True, description="Give the planner a head that sees only verbs")

    @property
    def focus(self) -> str | None:
        return grammar.IN_VERB if self.verb_attention else None

    def abstract(self, story: Story) -> str:
        frames = [frame for frame in story.frames if self._is_listed(frame, story)]
        by_verb = {frame.verb.start: self._fields(frame, story) for frame in frames}
        return grammar.write(
            [by_verb[token.i] for token in sentence if token.i in by_verb]
            for sentence in story.doc.sents
        )

    def parse(self, text: str) -> str:
        return grammar.write(grammar.read(text))

    def check(self, text: str) -> None:
        if not all(_is_plausible(frame) for sentence in grammar.read(text) for frame in sentence):
            raise StoryplanError("Each frame must be a verb and then its arguments, between bars.")

    def repair(self, text: str) -> str:
        return grammar.write(grammar.read(text, strict=False))

    def targets(self, level: str) -> list[Target]:
        targets = []
        for sentence in grammar.read(level, strict=False):
            for verb, *arguments in sentence:
                if _COPULA.match(verb):  # With no verb to clear them, its arguments would pile up.
                    continue
                wanted = [Target(each, "argument", _DROPPED_WORDS) for each in arguments]
                # The first argument is mostly the subject. A particle or "not" has no set place.
                targets += [*wanted[:1], Target(verb.split()[0], "verb"), *wanted[1:]]
        return targets

    def statistics(self, level: str) -> Mapping[str, Ratio]:
        sentences = grammar.read(level)
        frames = [frame for sentence in sentences for frame in sentence]
        return {
            "frames_per_sentence": (len(frames), len(sentences)),
            "arguments_per_frame": (sum(len(frame) - 1 for frame in frames), len(frames)),
        }

    def _is_listed(self, frame: Frame, story: Story) -> bool:
        return (self.auxiliaries or not _is_minor(frame)) and not story.slots_in(frame.verb)

    def _fields(self, frame: Frame, story: Story) -> list[str]:
        core = sorted((a for a in frame.arguments if a.label_ in _CORE), key=lambda a: a.label_)
        arguments = (argument_text(each, story, self.argument_words) for each in core)
        return [verb_text(frame, story, self.negation), *filter(None, arguments)]


def _is_plausible(frame: grammar.Fields) -> bool:
    """Prose parses as one long verb, and so does a sentence with a bar between all its words."""
    verb = frame[0].lower().split()
    is_verb = len(verb) <= _MOST_VERB_WORDS and not find_placeholders(verb[0])
    fields = {verb[0], *map(str.lower, frame)}
    return is_verb and len(frame) <= _MOST_USUAL_FIELDS and fields.isdisjoint(_JOINING_WORDS)


def _is_minor(frame: Frame) -> bool:
    """Like "had" in "had left" and "had to go", or "burnished" in "the burnished bronze"."""
    verb = frame.verb[0]
    before, after = verb.doc[max(verb.i - 1, 0)], verb.doc[min(verb.i + 1, len(verb.doc) - 1)]
    is_in_phrase = before.pos_ in ("DET", "ADJ") or before.tag_ in ("PRP$", "HYPH")
    if verb.tag_ in ("VBG", "VBN") and is_in_phrase and after.pos_ in ("NOUN", "ADJ"):
        return True
    # A copula is tagged like an auxiliary, but has arguments.
    helps = verb.pos_ == "AUX" or (verb.lemma_ in ("have", "use", "go") and after.tag_ == "TO")
    return helps and not any(each.label_ in _CORE for each in frame.arguments)


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Srl]
