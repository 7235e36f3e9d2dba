"""The bundled metrics. docs/comparing.md defines each figure."""

from storyplan import Component, hookimpl
from storyplan_plugins.metrics.adherence import Adherence
from storyplan_plugins.metrics.copying import Copying
from storyplan_plugins.metrics.diversity import Diversity
from storyplan_plugins.metrics.faults import Faults
from storyplan_plugins.metrics.nll import Likelihood
from storyplan_plugins.metrics.overlap import Overlap
from storyplan_plugins.metrics.ranking import Ranking


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [Likelihood, Diversity, Overlap, Adherence, Copying, Faults, Ranking]
