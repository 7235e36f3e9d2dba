"""What the core expects of a decomposition, tried on ordinary and awkward stories."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from storyplan.abstraction.levels import abstract_chain
from storyplan.abstraction.story import Story
from storyplan.chain import Chain
from storyplan.component import blaming
from storyplan.corpus import Corpus
from storyplan.decomposition import Decomposition, EntityLevel, Kind, Plan
from storyplan.errors import StoryplanError
from storyplan.layout import lay_out
from storyplan.placeholders import restore
from storyplan.record import Record
from storyplan.registry import Plugins

AWKWARD = Path(__file__).with_name("awkward-stories.jsonl")
_SAMPLE = Path(__file__).with_name("sample.txt")
_SAMPLE_NAMES = ("Zorvath", "Quillon")
#: A planner may write anything, and be cut off anywhere.
_JUNK = ("", " ", "the the the", "?!; | ,", '"Wait', "ent0 - 7", "雨")


@dataclass(frozen=True)
class Verdict:
    #: Each clause of the contract that applies, with what broke it.
    faults: dict[str, list[str]]

    @property
    def passed(self) -> bool:
        return not any(self.faults.values())

    def __str__(self) -> str:
        lines = []
        for clause, faults in self.faults.items():
            more = [f"and {len(faults) - 2} more"] if len(faults) > 2 else []
            lines.append(f"{'FAIL' if faults else 'ok  '} {clause}")
            lines += [f"       {fault}" for fault in (*faults[:2], *more)]
        return "\n".join(lines)


def check(name: str, plugins: Plugins | None = None, stories: Iterable[Record] = ()) -> Verdict:
    """Hold the decomposition `name` to the contract, on the bundled stories and on `stories`."""
    from storyplan.authoring.elsewhere import in_another_process

    plugins = plugins or Plugins()
    level = plugins.get(Decomposition, name)
    if not isinstance(level, Plan | EntityLevel):
        raise StoryplanError(f"{name!r} adds no level, so there is nothing to check.")
    chain = Chain((level,))
    sample = Record(id="sample", prompt="A door.", story=_SAMPLE.read_text("utf-8").strip())
    records, errors = _abstracted([sample, *Corpus(AWKWARD).read(), *stories], chain, plugins)
    again = in_another_process(name, plugins, records)
    faults = {
        "survives awkward stories": errors,
        "is deterministic": [
            f"Story {record.id} gave {_brief(record.levels[name])}, and then {_brief(text)}. "
            "Look for randomness, the order of a set, or state kept between stories."
            for record, text in zip(records, again.levels, strict=True)
            if record.levels[name] != text
        ],
        "restores the story": [fault for each in records for fault in _losses(each, chain)],
        "imports lightly": [
            f"Import {each} inside the method that uses it." for each in again.heavy
        ],
    }
    if isinstance(level, Plan):
        faults["parses its own output"] = list(_misreadings(level, records))
        faults["repairs what a model writes"] = list(_failed_repairs(level, records[:1]))
        faults["keeps to placeholders"] = _leaks(level, sample, plugins)
    return Verdict(faults)


def _abstracted(
    stories: Sequence[Record], chain: Chain, plugins: Plugins
) -> tuple[list[Record], list[str]]:
    records: list[Record] = []
    errors = []
    for story in stories:
        try:
            records += abstract_chain([story], chain, plugins)
        except StoryplanError as error:
            errors.append(str(error))
    return records, errors


def _losses(record: Record, chain: Chain) -> Iterator[str]:
    text = "".join(segment.text for segment in lay_out(chain, record) if segment.prose)
    try:
        text = restore(text, [each.text for each in record.mentions]) if chain.entity else text
    except StoryplanError as error:
        text = str(error)
    if text != record.story:
        yield f"Story {record.id} came back as {_brief(text)}."
    if chain.entity and chain.entity.same_words and not record.has_same_words():
        yield f"The level has `same_words`, but in story {record.id} a placeholder's words differ."


def _entries(plan: Plan, record: Record) -> list[str]:
    level = record.levels[plan.name]
    return level.split("\n") if plan.kind is Kind.INTERLEAVED else [level]


def _misreadings(plan: Plan, records: Sequence[Record]) -> Iterator[str]:
    for record in records:
        for text in _entries(plan, record):
            if plan.one_line and "\n" in text:
                yield f"The plan has `one_line`, but that of story {record.id} has several."
            try:
                with blaming(plan, record.id):
                    if (parsed := plan.parse(text)) != text:
                        yield f"parse() turns {_brief(text)} into {_brief(parsed)}."
            except StoryplanError as error:
                yield str(error)


def _failed_repairs(plan: Plan, records: Sequence[Record]) -> Iterator[str]:
    halves = [text[: len(text) // 2] for record in records for text in _entries(plan, record)]
    for text in (*halves, *_JUNK):
        try:
            with blaming(plan, ""):
                plan.parse(plan.repair(text))
        except StoryplanError as error:
            yield f"After repair({_brief(text)}), {error}"


class _SampleNames(EntityLevel):
    name = "names"

    def entities(self, story: Story) -> list[list[tuple[int, int]]]:
        return [[match.span() for match in re.finditer(n, story.text)] for n in _SAMPLE_NAMES]


def _leaks(plan: Plan, sample: Record, plugins: Plugins) -> list[str]:
    records, errors = _abstracted([sample], Chain((plan, _SampleNames())), plugins)
    return errors + [
        f"Under an entity level the plan still names {name}. Print through story.show(), "
        "story.excerpt() or story.retell()."
        for record in records
        for name in _SAMPLE_NAMES
        if name.lower() in record.levels[plan.name].lower()
    ]


def _brief(text: str) -> str:
    return repr(text if len(text) <= 70 else text[:70] + "…")
