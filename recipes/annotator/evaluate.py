"""Scores on the dev splits. Only the words and the sentence breaks are given."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from pathlib import Path

from recipes.annotator import corpora
from recipes.annotator.batches import Batch
from recipes.annotator.coreference import Clusters, conll
from storyplan_plugins.annotator.network.passage import Passage
from storyplan_plugins.annotator.reading import Reading

Read = Callable[[Passage], Reading]
#: A measure's name, the gold items and those found.
Outcome = tuple[str, Set[Hashable], Set[Hashable]]
_CORE = {f"ARG{number}" for number in range(6)}


def evaluate(read: Read, data: Path) -> dict[str, float]:
    """F1 in percent for each layer."""

    def readings(documents: list[corpora.Document]) -> list[tuple[Batch, Reading]]:
        return [(batch, read(batch.passage)) for batch in map(Batch, documents)]

    novels = readings(corpora.litbank(data, "dev"))
    scores = _f1(
        (_syntax, readings(corpora.propbank(data, "dev"))),
        (_mentions, novels),
        (_kept, readings(corpora.compressions(data, "dev"))),
    )
    scores |= conll(clusters(*each) for each in novels)
    return {name: round(float(score), 1) for name, score in scores.items()}


def clusters(batch: Batch, reading: Reading) -> tuple[Clusters, Clusters]:
    gold = defaultdict(set)
    for first, sentence in batch.placed:
        for mention in sentence.mentions:
            gold[mention.entity].add((first + mention.start, first + mention.end))
    found = [{(each.start, each.end) for each in cluster} for cluster in reading.clusters]
    return list(gold.values()), found


def _syntax(batch: Batch, reading: Reading) -> Iterator[Outcome]:
    yield (
        "srl",
        {
            (first + verb, role, first + start, first + end)
            for first, sentence in batch.placed
            for verb, arguments in sentence.frames.items()
            for role, start, end in arguments
            if role in _CORE
        },
        {(verb, *arg) for verb, args in reading.frames.items() for arg in args if arg[0] in _CORE},
    )
    gold = [each for s in batch.sentences for each in zip(s.pos, s.tags, s.lemmas, strict=True)]

    def both(pick: Callable[[tuple[str, ...]], Hashable]) -> tuple[Set[Hashable], Set[Hashable]]:
        gold_items, found = (
            {(at, pick(word)) for at, word in enumerate(words) if pick(word)}
            for words in (gold, reading.tags)
        )
        return gold_items, found

    yield "verbs", *both(lambda word: word[0] == "VERB")
    yield "verbs_and_auxiliaries", *both(lambda word: word[0] in ("VERB", "AUX"))
    yield "pos", *both(lambda word: word[0])
    yield "verb_lemmas", *both(lambda word: word[0] == "VERB" and word[2].lower())


def _mentions(batch: Batch, reading: Reading) -> Iterator[Outcome]:
    gold = {
        (first + mention.start, first + mention.end): mention.kind
        for first, sentence in batch.placed
        for mention in sentence.mentions
    }
    yield "mentions", gold.keys(), {(each.start, each.end) for each in reading.mentions}
    names = {span for span, kind in gold.items() if kind == "PROP"}
    yield "names", names, {(each.start, each.end) for each in reading.names}


def _kept(batch: Batch, reading: Reading) -> Iterator[Outcome]:
    gold = [stays for sentence in batch.sentences for stays in sentence.kept]
    yield (
        "compression",
        {at for at, stays in enumerate(gold) if stays},
        {at for at, stays in enumerate(reading.kept) if stays},
    )


def _f1(
    *tasks: tuple[Callable[[Batch, Reading], Iterator[Outcome]], Iterable[tuple[Batch, Reading]]],
) -> dict[str, float]:
    right, total = defaultdict[str, int](int), defaultdict[str, int](int)
    for measure, readings in tasks:
        for name, gold, found in (outcome for each in readings for outcome in measure(*each)):
            right[name] += 2 * len(gold & found)
            total[name] += len(gold) + len(found)
    return {name: 100 * right[name] / max(total[name], 1) for name in total}
