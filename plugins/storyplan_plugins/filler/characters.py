"""The characters that a user names in a prompt or a plan."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from storyplan import Character, Record, annotate, disguised, find_placeholders, restore
from storyplan_plugins.filler.english import name_words, shorter_forms, title_of
from storyplan_plugins.pronouns import SUBJECT, TITLES

_LONGEST_NAME = 60


def with_names_in_plans(given: Sequence[Character], draft: Record) -> list[Character]:
    """The cast with everyone named in a typed level, who gets a placeholder of their own."""
    if draft.stages[-1] in draft.levels:  # The text has its placeholders already.
        return list(given)
    levels = draft.levels.items()
    typed = "\n".join(text for name, text in levels if not draft.was_written(name, text))
    # A placeholder would pass for a name.
    plain = restore(typed, ["someone"] * len(find_placeholders(typed)))
    found = _named_in(f"{draft.prompt}\n\n{plain}") if typed.strip() else ()
    cast = _joined(given, [*_first_names(given, plain), *found])
    taken = {*(each.entity for each in given), *find_placeholders(" ".join(draft.levels.values()))}
    free = (entity for number in count() if (entity := f"ent{number}") not in taken)
    result = []
    for at, each in enumerate(cast):
        if not each.entity and _is_named(each, plain):
            each = replace(each, entity=next(free))
        if at < len(given) or each.entity:
            result.append(each)
    return result


def with_names_in_prompt(given: Sequence[Character], prompt: str) -> list[Character]:
    return _joined(given, _named_in(prompt))


def _is_named(character: Character, text: str) -> bool:
    bound = [replace(character, entity="ent0")]
    return any(disguised(line, bound) != line for line in text.splitlines())


def _first_names(cast: Sequence[Character], text: str) -> Iterator[Character]:
    """The annotator misses those in lower case."""
    shorter = (Character(name) for each in cast for _, name in shorter_forms(each.name)[:1])
    return (each for each in shorter if name_words(each.name) and _is_named(each, text))


def _named_in(text: str) -> Iterator[Character]:
    """A place or a group is an "it", and a person has the pronoun that the text uses, if any."""
    if text == text.lower():
        return
    (annotated,) = annotate([Record(story=text)], ["entities", "clusters"])
    clusters = {span.end: each for each in annotated.story.clusters for span in each}
    for name in annotated.story.doc.ents:
        words = " ".join(name.text.split())
        is_plain = all(each.isalnum() or each in " .'’&-" for each in words) and words[0].isalpha()
        if name_words(words) and is_plain and len(words) <= _LONGEST_NAME:
            used = (SUBJECT.get(span.text.lower()) for span in clusters.get(name.end, ()))
            pronoun = next((each for each in used if each in ("he", "she")), None)
            pronoun = TITLES.get(title_of(words), pronoun)
            yield Character(words, pronoun if name.label_ == "PERSON" else "it")


def _joined(cast: Sequence[Character], found: Iterable[Character]) -> list[Character]:
    """Mira and Mira Holt are one character."""
    cast = list(cast)
    for new in found:
        for at, known in enumerate(cast):
            names = [name.lower() for name in known.names]
            if new.name.lower() in names or _may_be(known, new):
                alias = () if new.name.lower() in names else (new.name,)
                pronoun = known.pronoun or (new.pronoun if new.pronoun != "it" else None)
                cast[at] = replace(known, pronoun=pronoun, aliases=known.aliases + alias)
                break
        else:
            cast.append(new)
    return cast


def _may_be(known: Character, new: Character) -> bool:
    """Mr. Holt is neither Mrs. Holt, nor a Mira Holt who is a she."""
    titles = (TITLES.get(title_of(name)) for name in (*known.names, new.name))
    words, others = name_words(new.name), filter(None, map(name_words, known.names))
    return len({known.pronoun, *titles} & {"he", "she"}) < 2 and any(
        words <= each or each <= words for each in others
    )
