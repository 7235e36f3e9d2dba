"""How varied stories are, at equal length (Fan et al. 2019, Tables 2, 4 and 5)."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from pydantic import Field

from storyplan import Ratio, Ratios, Row, Story, StoryMetric, Writing
from storyplan_plugins.entities import Ner
from storyplan_plugins.metrics.bleu import bleu_counts, with_bleu
from storyplan_plugins.metrics.words import n_grams, plain_words

_COMMONEST_VERBS = 5
_SIZES = (1, 2, 3)
_REPEAT_SIZE = 4


class Diversity(StoryMetric):
    """Verbs, names, coreference chains, n-grams and repetition, at equal length."""

    name = "diversity"
    labels = {  # noqa: RUF012
        "unique_verbs": "Unique verbs",
        "diverse_verbs_pct": "Verbs outside the top 5, %",
        "unique_entities": "Unique entity names",
        "coref_chains": "Coreference chains",
        "names_per_chain": "Names per chain",
        "distinct_2_pct": "Distinct word pairs, %",
        "distinct_1_pct": "  words",
        "distinct_3_pct": "  triples",
        "self_bleu": "Self-BLEU",
        "repetition_pct": "Repeated 4-grams, %",
        "words_read": "Words read",
        "short_stories_pct": "  stories that fell short, %",
    }
    unranked = frozenset({"words_read", "short_stories_pct"})
    against_human = True
    note = (
        "Diversity is read from each story's opening words. More is not better: random words "
        "would win. Judge it by how near it comes to the human row. Distinct n-grams and self-BLEU "
        "are figures of the whole set, and their intervals are too narrow."
    )

    words: int | None = Field(None, ge=1, description="Words to read; else the least of --words")
    peers: int = Field(20, ge=1, description="The other stories that self-BLEU compares one with")
    annotator: str | None = Field(None, description="As --annotator, for these figures alone")

    def judge(self, writing: Writing) -> Iterator[dict[str, Ratio]]:
        words = writing.words
        length = self.words or (words.least if words.least > 1 else words.most)
        # Where the human story is shorter, it sets the length for its prompt.
        lengths = [min(length, len((each.story or "").split())) for each in writing.references]
        texts = [_opening(r.story or "", n) for r, n in zip(writing.stories, lengths, strict=True)]
        openings = [r.replace(story=text) for r, text in zip(writing.stories, texts, strict=True)]
        annotated = writing.annotate(openings, ["tags", "entities", "clusters"], self.annotator)
        verbs, people = zip(*((_verbs(each), _people(each)) for each in annotated), strict=True)
        commonest = dict(Counter(v for each in verbs for v in each).most_common(_COMMONEST_VERBS))
        for at, (text, wording) in enumerate(zip(texts, _wording(texts), strict=True)):
            peers = [texts[(at + step) % len(texts)] for step in range(1, len(texts))[: self.peers]]
            yield {
                "unique_verbs": (len(set(verbs[at])), 1),
                "diverse_verbs_pct": (
                    100 * sum(v not in commonest for v in verbs[at]),
                    len(verbs[at]),
                ),
                **people[at],
                **wording,
                **(bleu_counts("self_bleu", text, peers) if peers else {}),
                "words_read": (len(text.split()), 1),
                "short_stories_pct": (100 * (len(text.split()) < lengths[at]), 1),
            }

    def figures(self, totals: Ratios) -> Mapping[str, float]:
        return super().figures(with_bleu(totals))

    def findings(self, row: Row) -> Iterator[str]:
        if (short := row.metrics.get("short_stories_pct")) and short.value:
            yield (
                f"{short.value:.0f}% of the stories of {row.name} end before the length that is "
                "read, so its diversity is not at equal length. Lower diversity.words."
            )


def _opening(text: str, words: int) -> str:
    ends = [match.end() for match in islice(re.finditer(r"\S+", text), words)]
    return text[: max(ends, default=0)]


def _verbs(story: Story) -> list[str]:
    return [token.lemma_.lower() for token in story.doc if token.pos_ == "VERB"]


def _people(story: Story) -> dict[str, Ratio]:
    chains = [{each.text.lower() for each in chain} for chain in story.clusters if len(chain) > 1]
    return {
        "unique_entities": (len(list(Ner().entities(story))), 1),
        "coref_chains": (len(chains), 1),
        "names_per_chain": (sum(map(len, chains)), len(chains)),
    }


def _wording(texts: Sequence[str]) -> Iterator[dict[str, Ratio]]:
    stories = list(map(plain_words, texts))
    counts = Counter(gram for words in stories for n in _SIZES for gram in n_grams(words, n))
    for words in stories:
        long = n_grams(words, _REPEAT_SIZE)
        # The occurrences of an n-gram share its one count among them.
        yield {"repetition_pct": (100 * (len(long) - len(set(long))), len(long))} | {
            f"distinct_{n}_pct": (sum(100 / counts[gram] for gram in grams), len(grams))
            for n in _SIZES
            if (grams := n_grams(words, n))
        }
