"""The parts of the annotator's recipe that its reported scores rest on."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scorch import scores

from recipes.annotator.coreference import conll
from recipes.annotator.corpora import Sentence
from recipes.annotator.endings import learn_lemmas
from storyplan_plugins.annotator.network.roles import SpanScores
from storyplan_plugins.neural.blocks import BothWays


def as_clusters(entities):
    return [{m for m in entities if entities[m] == each} for each in set(entities.values())]


clusterings = st.dictionaries(st.integers(0, 12), st.integers(0, 3), min_size=5).map(as_clusters)


@given(clusterings, clusterings)
def test_the_coreference_scorer_agrees_with_scorch(gold, found):
    measures = {"muc": scores.muc, "b3": scores.b_cubed, "ceaf": scores.ceaf_e}
    expected = {name: 100 * measure(gold, found)[2] for name, measure in measures.items()}
    expected["conll"] = 100 * scores.conll2012(gold, found)
    assert conll([(gold, found)]) == pytest.approx(expected)


def test_documents_are_pooled_as_if_they_were_one():
    first, second = ([{1, 2, 3}], [{1, 2}, {3, 4}]), ([{5}, {6, 7}], [{5, 6, 7}])
    assert conll([first, second]) == pytest.approx(
        conll([(first[0] + second[0], first[1] + second[1])])
    )


def test_the_scan_sums_over_every_span_and_none():
    starts, ends = torch.randn(2, 1, 5, 1, generator=torch.Generator().manual_seed(0))
    spans = [starts[0, a] + ends[0, b] for a in range(5) for b in range(a, 5)]
    expected = torch.cat([torch.zeros(1), *spans]).logsumexp(0)
    assert SpanScores(starts, ends, starts).log_total().item() == pytest.approx(expected.item())


def test_padding_never_reaches_a_word():
    layer, words = BothWays(4, 4), torch.randn(1, 6, 4)
    padded = layer(words, torch.arange(6)[None] < 3)[:, :3]
    assert torch.allclose(
        padded, layer(words[:, :3], torch.ones(1, 3, dtype=torch.bool)), atol=1e-6
    )


def test_lemmas_generalise_and_keep_exceptions():
    seen = {"walked": "walk", "talked": "talk", "tried": "try", "cried": "cry", "went": "go"}
    seen |= {"jumped": "jump", "died": "die", "dried": "dry"}
    lemmas = learn_lemmas([Sentence([*seen], tags=["VBD"] * 8, lemmas=[*seen.values()])])
    expected = seen | {"Stalked": "stalk", "fried": "fry", "spent": "spent"}
    assert {word: lemmas.of(word, "VBD") for word in expected} == expected
