"""sacreBLEU's corpus score, as counts that add up over stories."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from storyplan import Ratio, Ratios

if TYPE_CHECKING:
    from sacrebleu.metrics.bleu import BLEU

_ORDERS = range(1, 5)
#: Parts a score's key from the name of one of its counts.
_COUNT = ":"


def bleu_counts(key: str, text: str, references: Sequence[str]) -> dict[str, Ratio]:
    score = _scorer().corpus_score([text], [[each] for each in references])
    counts = {f"{key}{_COUNT}{n}": (score.counts[n - 1], score.totals[n - 1]) for n in _ORDERS}
    return {**counts, f"{key}{_COUNT}length": (score.sys_len, score.ref_len)}


def with_bleu(totals: Ratios) -> dict[str, Ratio]:
    """`totals`, with each score in place of its counts."""
    found = {key: total for key, total in totals.items() if _COUNT not in key}
    for name, (length, reference_length) in totals.items():
        key, _, count = name.partition(_COUNT)
        if count == "length":
            counts = [totals.get(f"{key}{_COUNT}{n}", (0, 0)) for n in _ORDERS]
            right, all_ = ([round(each[side]) for each in counts] for side in (0, 1))
            score = _scorer().compute_bleu(
                right, all_, round(length), round(reference_length), "exp"
            )
            found[key] = (score.score, 1)
    return found


@cache
def _scorer() -> BLEU:
    from sacrebleu.metrics.bleu import BLEU

    return BLEU()
