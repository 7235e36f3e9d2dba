"""The two HTML pages. Each is one file that needs no network."""

from storyplan.evaluation.judging.pairs import FORMAT, blind_pairs
from storyplan.evaluation.output.marking import marked
from storyplan.evaluation.output.plots import Axis, having
from storyplan.evaluation.output.tables import group_table, training_table
from storyplan.evaluation.results.comparison import Comparison
from storyplan.evaluation.results.findings import is_headline


def report_page(comparison: Comparison) -> str:
    return _page(
        "report.html",
        comparison=comparison,
        axis=Axis.around,
        having=having,
        is_headline=is_headline,
        group_table=group_table,
        training=training_table(comparison.rows),
        marked=marked,
    )


def pairwise_page(comparison: Comparison) -> str:
    key, texts = blind_pairs(comparison)
    study = {"format": FORMAT, "id": key.texts, "key": key.encoded(), "pairs": texts}
    return _page("pairwise.html", study=study)


def _page(template: str, **values: object) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)
