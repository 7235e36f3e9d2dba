"""A comparison as text, JSON, CSV, Markdown, LaTeX, a report or a page for judges."""

import json
from collections.abc import Callable

from storyplan.errors import unknown
from storyplan.evaluation.output.documents import as_csv, as_latex, as_markdown, as_text
from storyplan.evaluation.output.pages import pairwise_page, report_page
from storyplan.evaluation.results.comparison import Comparison

FORMATS: dict[str, Callable[[Comparison], str]] = {
    "text": as_text,
    "json": lambda comparison: json.dumps(comparison.fields(), indent=2) + "\n",
    "csv": as_csv,
    "markdown": as_markdown,
    "latex": as_latex,
}
_PAGES = {"report": report_page, "pairwise": pairwise_page}


def render(comparison: Comparison, format: str = "text") -> str:
    """`format` is one of `compare --format`, or for HTML "report" or "pairwise"."""
    if format not in (renderers := FORMATS | _PAGES):
        raise unknown("format", format, renderers)
    return renderers[format](comparison)
