"""The baseline that every decomposition has to beat."""

from storyplan import Component, Decomposition, hookimpl


class Direct(Decomposition):
    """From the prompt straight to the story, with no plan."""

    name = "direct"


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Direct]
