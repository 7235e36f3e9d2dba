"""Decompositions that each break one clause of the contract."""

import storyplan


class Unordered(storyplan.Plan):
    name = "unordered"

    def abstract(self, story):
        return " ".join(set(story.show().split()))


class Fragile(storyplan.Plan):
    name = "fragile"

    def abstract(self, story):
        return story.show().split()[1]


class Telling(storyplan.Plan):
    name = "telling"

    def abstract(self, story):
        return story.text.split()[0].lower()


class Unreadable(storyplan.Plan):
    name = "unreadable"

    def abstract(self, story):
        return "Start, End"

    def parse(self, text):
        return text.lower()


class Strict(storyplan.Plan):
    name = "strict"

    def abstract(self, story):
        return str(len(story.text))

    def parse(self, text):
        return str(int(text))


class Lossy(storyplan.EntityLevel):
    name = "lossy"

    def entities(self, story):
        return []

    def abstract(self, story):
        return story.show().lower()


@storyplan.hookimpl
def storyplan_components():
    return [Unordered, Fragile, Telling, Unreadable, Strict, Lossy]
