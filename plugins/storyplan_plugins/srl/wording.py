"""The words that stand for a verb or an argument in a plan."""

from typing import TYPE_CHECKING

from storyplan import Frame, Story
from storyplan_plugins.whole_words import whole_words

if TYPE_CHECKING:
    from spacy.tokens import Span

_CONTRACTED = {"'m": "am", "'re": "are", "'s": "is", "'ve": "have", "'d": "had", "ai": "is"}
_ARTICLES = {"a", "an", "the"}
_HEADS = {"NOUN", "PROPN", "PRON", "NUM", "ADJ"}
#: After its head, one of these starts what an argument can do without.
_TRAILING = {"ADP", "SCONJ", "CCONJ", "VERB", "AUX", "PUNCT"}
_BETWEEN = {"ADJ", "PUNCT", "CCONJ"}
_FINITE = {"VBD", "VBZ", "VBP", "MD"}


def verb_text(frame: Frame, story: Story, negation: bool) -> str:
    """The verb in lower case, with its particle and its negation."""
    doc, word = frame.verb.doc, story.show(frame.verb).lower()
    words = [_CONTRACTED.get(word.replace("’", "'"), word)]
    # "picked up the key", or "picked the key up".
    places = [frame.verb.end, *(a.end for a in frame.arguments if a.start == frame.verb.end)]
    particles = (doc[at : at + 1] for at in places if at < len(doc) and doc[at].tag_ == "RP")
    words += [story.show(each).lower() for each in particles if not story.slots_in(each)][:1]
    negations = [each.text.lower() for each in frame.arguments if each.label_ == "ARGM-NEG"]
    if negation and negations:
        words.append("never" if negations[0] == "never" else "not")
    return " ".join(words)


def argument_text(argument: Span, story: Story, most: int) -> str:
    """The argument in at most `most` words; nothing for one with a frame of its own."""
    if not most:
        return story.excerpt([argument])
    phrase = _head_phrase(argument, story)
    phrase = [word for word in phrase if word.text.lower() not in _ARTICLES]
    if not phrase:
        return ""
    if {argument.text, story.excerpt(phrase)} & {"'s", "’s"}:
        return "us"
    # English puts a phrase's preposition first and its head last.
    opening = phrase[:1] if phrase[0][0].pos_ in ("ADP", "PART") and most > 1 else []
    phrase = opening + phrase[len(opening) :][len(opening) - most :]
    text, first = story.excerpt(phrase), phrase[0][0]
    is_plain = first.is_title and first.pos_ != "PROPN" and first.text != "I"
    opens = first.is_sent_start or first.nbor(-1).is_quote
    return text[0].lower() + text[1:] if is_plain and opens else text


def _head_phrase(argument: Span, story: Story) -> list[Span]:
    """The words up to the head: "the old door" of "the old door in the wall"."""
    nearby = argument.doc[max(argument.start - 1, 0) : argument.start + 1]
    if any(t.is_quote for t in nearby) and any(t.pos_ in ("VERB", "AUX") for t in argument):
        return []
    words = whole_words(argument, story)
    phrase: list[Span] = []
    for at, word in enumerate(words):
        first, last = word[0], word[-1]
        following = (each[-1].pos_ for each in words[at + 1 :])
        is_before_noun = next((pos for pos in following if pos not in _BETWEEN), "") == "NOUN"
        modifies = is_before_noun and last.tag_ != "VB" and _is_open(phrase)
        trails = first.pos_ in _TRAILING or first.tag_.startswith(("W", "TO"))
        if story.slots_in(word) and last.tag_ not in _FINITE:
            phrase.append(word)
        elif any(token.tag_ in _FINITE for token in word):
            return []
        elif trails and _is_headed(phrase) and not (modifies and first.pos_ != "ADP"):
            break
        elif last.pos_ in ("VERB", "AUX") and not modifies:
            return []
        elif not first.is_punct:
            phrase.append(word)
    return phrase


def _is_headed(phrase: list[Span]) -> bool:
    return any(word[-1].pos_ in _HEADS and word[-1].tag_ != "PRP$" for word in phrase)


def _is_open(phrase: list[Span]) -> bool:
    """Whether a noun is still to come, as after "the red" in "the red, fiery glow"."""
    last = phrase[-1][-1] if phrase else None
    return bool(last and (last.pos_ in ("DET", "ADJ") or last.tag_ in ("PRP$", "POS")))
