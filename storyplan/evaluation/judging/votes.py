"""Judges' saved votes, as win rates and agreement."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import comb
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from storyplan.errors import StoryplanError, validating
from storyplan.evaluation.judging.pairs import FORMAT, Key, Pair, blind_pairs
from storyplan.evaluation.metric import Ratios, quotients
from storyplan.evaluation.results.comparison import Comparison, Group, Row
from storyplan.evaluation.results.findings import FEWEST_PROMPTS
from storyplan.storage import check_format
from storyplan.textfile import read_lines

_OUTCOMES = ("win", "tie", "loss")
_LABELS = {
    "win_pct": "Preferred, %",
    "tie_pct": "  ties, counted as half",
    "agreement_pct": "Judges agree, %",
    "agreement_kappa": "  beyond chance, kappa",
}


class _Ballot(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    judge: str
    key: str
    #: By the number of the pair.
    votes: dict[int, Literal["left", "right", "tie"]]


def count_votes(files: Sequence[str | Path], comparison: Comparison | None = None) -> Comparison:
    """The votes as a comparison of their own, or added to the one that they were cast on."""
    from storyplan.evaluation.results.bootstrap import Bootstrap

    key, judges = _gathered(files)
    if comparison and key != blind_pairs(comparison)[0]:
        raise StoryplanError(
            f"The votes in {files[0]} are on other stories than this comparison's. To count them "
            "by themselves, give --votes and no CORPUS or --stages."
        )
    rows, findings = [Row(key.baseline, key.baseline)], []
    names = {name for pair in key.pairs for name in (pair.left, pair.right)} - {key.baseline}
    for name in sorted(names):
        judged = [
            (pair.prompt, _ratios(_outcome(choice, pair, name) for choice in choices))
            for number, pair in enumerate(key.pairs)
            if name in (pair.left, pair.right)
            and (choices := [each[number] for each in judges.values() if number in each])
        ]
        if judged:
            prompts, ratios = zip(*judged, strict=True)
            bootstrap = Bootstrap(prompts, 0)
            draws = bootstrap.draws([ratios], _figures)
            rows.append(Row(name, name, {key: each.estimate() for key, each in draws.items()}))
            findings.append(_finding(rows[-1], key.baseline, bootstrap.size))
    count = sum(map(len, judges.values()))
    note = (
        f"{count} votes by {len(judges)} judge(s), each on a story against that of {key.baseline}. "
        "Their 95% intervals are by a bootstrap over prompts, and hold for these judges alone."
    )
    labels = {k: v for k, v in _LABELS.items() if any(k in row.metrics for row in rows)}
    group = Group("votes", labels, findings, note)
    if not comparison:
        stories = len(key.pairs) // len(names)
        return Comparison(f"pairs:{key.texts}", stories, rows, [group], [], [])
    figures = {row.name: row.metrics for row in rows}
    return replace(
        comparison,
        rows=[replace(r, metrics=r.metrics | figures.get(r.name, {})) for r in comparison.rows],
        groups=[*comparison.groups, group],
    )


def _gathered(files: Sequence[str | Path]) -> tuple[Key, dict[str, dict[int, str]]]:
    """A judge may have saved more than once. A later file's vote on a pair replaces an earlier."""
    if not files:
        raise StoryplanError("Name at least one file of votes.")
    read = [_read(file) for file in files]
    judges: dict[str, dict[int, str]] = {}
    for file, (key, ballot) in zip(files, read, strict=True):
        if key != read[0][0]:
            raise StoryplanError(
                f"{files[0]} and {file} are from different pages. Count each apart."
            )
        judges.setdefault(ballot.judge, {}).update(ballot.votes)
    if not any(judges.values()):
        raise StoryplanError(f"{files[0]} holds no votes. Vote on some pairs, and save again.")
    return read[0][0], judges


def _read(file: str | Path) -> tuple[Key, _Ballot]:
    subject = f"{file} is not as the pairwise page saves votes"
    try:
        data = json.loads("".join(read_lines(file)))
        check_format(data, FORMAT, str(file))
        with validating(subject):
            ballot = _Ballot.model_validate(data)
        key = Key.decode(ballot.key)
    except ValueError as error:
        raise StoryplanError(f"{subject}. Save them from the page again.") from error
    if strays := ballot.votes.keys() - set(range(len(key.pairs))):
        raise StoryplanError(f"{subject}: the page has no pair {min(strays)}.")
    return key, ballot


def _outcome(choice: str, pair: Pair, name: str) -> str:
    if choice == "tie":
        return choice
    return "win" if (choice == "left") == (pair.left == name) else "loss"


def _ratios(outcomes: Iterable[str]) -> Ratios:
    counts = Counter(outcomes)
    agreeing = sum(comb(count, 2) for count in counts.values()), comb(counts.total(), 2)
    return {each: (counts[each], counts.total()) for each in _OUTCOMES} | {"agreement": agreeing}


def _figures(totals: Ratios) -> dict[str, float]:
    shares = quotients(totals)
    figures = {"win_pct": 100 * (shares["win"] + shares["tie"] / 2), "tie_pct": 100 * shares["tie"]}
    if "agreement" in shares:
        figures["agreement_pct"] = 100 * shares["agreement"]
        if (chance := sum(shares[each] ** 2 for each in _OUTCOMES)) < 1:
            figures["agreement_kappa"] = (shares["agreement"] - chance) / (1 - chance)
    return figures


def _finding(row: Row, baseline: str, prompts: int) -> str:
    if prompts < FEWEST_PROMPTS:
        return f"Too few pairs were judged to choose between {row.name} and {baseline}."
    return {
        1: f"Judges prefer {row.name} to {baseline}.",
        0: f"Judges show no clear preference between {row.name} and {baseline}.",
        -1: f"Judges prefer {baseline} to {row.name}.",
    }[row.metrics["win_pct"].side_of(50)]
