"""The CoNLL-2012 measures of coreference: MUC, B-cubed and entity CEAF."""

from collections.abc import Hashable, Iterable, Sequence, Set

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

Clusters = Sequence[Set[Hashable]]


def conll(documents: Iterable[tuple[Clusters, Clusters]]) -> dict[str, float]:
    """F1 in percent, over pairs of gold and predicted clusters. Singletons count."""
    counts = sum(_counts(gold, predicted) for gold, predicted in documents)
    recall, precision = (np.asarray(counts)[..., 0] / np.maximum(np.asarray(counts)[..., 1], 1)).T
    scores = 200 * recall * precision / np.maximum(recall + precision, 1e-12)
    return dict(zip(("muc", "b3", "ceaf", "conll"), [*scores, scores.mean()], strict=True))


def _counts(gold: Clusters, predicted: Clusters) -> NDArray[np.float64]:
    """(measure, recall or precision, numerator or denominator)"""
    shared = np.array([[len(one & other) for other in predicted] for one in gold], float)
    shared = shared.reshape(len(gold), len(predicted))
    sizes = [np.array([len(each) for each in clusters]) for clusters in (gold, predicted)]
    likeness = 2 * shared / np.add.outer(*sizes)
    aligned = likeness[linear_sum_assignment(likeness, maximize=True)].sum()
    sides = list(zip((shared, shared.T), sizes, strict=True))
    return np.array(
        [
            [((table - (table > 0)).sum(), (size - 1).sum()) for table, size in sides],
            [(((table**2).sum(1) / size).sum(), size.sum()) for table, size in sides],
            [(aligned, len(size)) for size in sizes],
        ]
    )
