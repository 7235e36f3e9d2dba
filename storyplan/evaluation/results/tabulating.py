"""From each story's ratios to a table with intervals, and what it says."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from storyplan.component import blaming
from storyplan.errors import StoryplanError
from storyplan.evaluation.measuring import TRAINING, Measuring
from storyplan.evaluation.metric import Metric, Ratios
from storyplan.evaluation.results.bootstrap import Bootstrap, Draws
from storyplan.evaluation.results.comparison import HUMAN, Comparison, Estimate, Group, Row
from storyplan.evaluation.results.fairness import spent
from storyplan.evaluation.results.findings import as_evidence, differences, method
from storyplan.evaluation.trials.entrants import Entrant
from storyplan.record import Record
from storyplan.sentences import count_words


def tabulated(
    measuring: Measuring, metrics: Sequence[Metric], stories: Sequence[Record], seeds: Sequence[int]
) -> Comparison:
    """The comparison, with no signature and no warnings yet."""
    bootstrap = Bootstrap([story.prompt for story in stories], seeds[0])
    rows = [*map(_row, measuring.entrants), *(Row(name, name) for name in measuring.others)]
    lengths = [{"story_words": (count_words(story.story or ""), 1)} for story in stories]
    rows[-1].metrics.update(_estimates(bootstrap.draws([lengths])))
    groups: list[Group] = []
    for metric in metrics:
        draws = {name: _drawn(metric, each, bootstrap) for name, each in measuring.ratios(metric)}
        labels = _labels(metric, list(dict.fromkeys(k for each in draws.values() for k in each)))
        for other in groups:
            if shared := other.labels.keys() & labels:
                raise StoryplanError(
                    f"Both {other.name} and {metric.name} give {min(shared)!r}. Rename one's key."
                )
        _fill(rows, draws, metric)
        findings = list(differences(rows, labels, bootstrap.size))
        with blaming(metric, ""):
            for row in rows:
                findings += metric.findings(as_evidence(row, bootstrap.size))
        groups.append(
            Group(metric.name, labels, findings, metric.note, metric.unranked, metric.trade_offs)
        )
    remarks = [method(len(stories), bootstrap.size, len(seeds), TRAINING in measuring.steps.names)]
    remarks += [f"{each.name} has no figure for these rows." for each in groups if not each.labels]
    return Comparison("", len(stories), rows, groups, [], remarks)


def _row(entrant: Entrant) -> Row:
    first = entrant.trials[0]
    folders = dict.fromkeys(str(each.run.folder) for each in entrant.trials if each.run.folder)
    plans = first.plans if first.chain.all_plans else None
    return Row(
        str(first.chain), entrant.name, plans=plans, runs=[*folders], training=spent(first.run)
    )


def _drawn(
    metric: Metric, repeats: Sequence[Sequence[Ratios]], bootstrap: Bootstrap
) -> dict[str, Draws]:
    with blaming(metric, ""):
        draws = bootstrap.draws(repeats, metric.figures)
    for key in metric.maxima & draws.keys():
        # Over all seeds at once it would grow with their number, and the human row has only one.
        by_seed = ([each.get(key, (0, 0)) for each in stories] for stories in repeats)
        values = ([above / below for above, below in ratios if below] for ratios in by_seed)
        draws[key] = Draws.exact(fmean(max(each) for each in values if each))
    return draws


def _fill(rows: Sequence[Row], draws: Mapping[str, Mapping[str, Draws]], metric: Metric) -> None:
    """Add one metric's figures, which `draws` has by the row's name."""
    first = draws.get(rows[0].name, {})
    human = draws.get(HUMAN, {}) if metric.against_human else {}
    # A share of what may be zero could be any size.
    sure = {key for key, each in _estimates(human).items() if each.value and each.low != 0}
    for row in rows:
        own = draws.get(row.name, {})
        ranked = [key for key in own if key not in metric.unranked]
        row.metrics.update(_estimates(own))
        if own is not first:
            row.differences.update(_estimates({k: own[k] - first[k] for k in ranked if k in first}))
        if own is not human:
            shared = (key for key in ranked if key in sure)
            row.of_human.update(
                _estimates({key: own[key].percent_of(human[key]) for key in shared})
            )


def _estimates(draws: Mapping[str, Draws]) -> dict[str, Estimate]:
    return {key: each.estimate() for key, each in draws.items()}


def _labels(metric: Metric, keys: Sequence[str]) -> dict[str, str]:
    """A label for each of `keys`, in the metric's order, with each part under its whole."""
    labels: dict[str, str] = {}
    for whole, label in metric.labels.items():
        indent = " " * (len(label) - len(label.lstrip()) + 2)
        parts = (key for key in keys if key.startswith(f"{whole}."))
        labels |= {whole: label} if whole in keys else {}
        labels |= {key: indent + key.removeprefix(f"{whole}.") for key in parts}
    return labels | {key: key for key in keys if key not in labels}
