"""A plugin with the kinds of component that no bundled plugin has."""

import re
from collections import defaultdict
from math import log

import storyplan


class Names(storyplan.EntityLevel):
    """Capitalised words."""

    name = "names"
    filler: str | None = "numbered"

    def entities(self, story):
        spans = defaultdict(list)
        for match in re.finditer(r"[A-Z]\w+", story.text):
            spans[match[0]].append(match.span())
        return spans.values()


class Pronouns(Names):
    name = "pronouns"


class Numbered(storyplan.EntityFiller):
    """Calls ent3 Person3, and charges a byte for each character."""

    name = "numbered"

    def fill(self, draft, text, random):
        return [entity.replace("ent", "Person") for entity in storyplan.find_placeholders(text)]

    def score(self, record, text):
        return sum(len(mention.text) + 1 for mention in record.mentions) * log(256)


class Sizes(storyplan.InterleavedPlan):
    """The length of each paragraph."""

    name = "sizes"

    def abstract(self, story):
        return "\n".join(str(len(story.show(span).split())) for span in story.paragraphs)


class Starts(storyplan.Plan):
    """The first word of each sentence."""

    name = "starts"
    needs = ("sentences",)
    one_line = True

    def abstract(self, story):
        return " ".join(story.show(sentence[:1]) for sentence in story.doc.sents)


class Shout(storyplan.Planner):
    name = "shout"

    def plan(self, draft, random):
        return draft.prompt.upper()


class Recite(storyplan.Realizer):
    name = "recite"

    def realize(self, draft, random):
        return " / ".join(draft.levels.values())


@storyplan.hookimpl
def storyplan_components():
    return [Names, Pronouns, Numbered, Sizes, Starts, Shout, Recite]
