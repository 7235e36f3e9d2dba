"""Learning the lemma table: the fewest endings that get every word seen right."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from recipes.annotator.corpora import Sentence
from storyplan_plugins.annotator.lemmas import INFLECTED, Lemmas, endings


def learn_lemmas(sentences: Iterable[Sentence]) -> Lemmas:
    seen: dict[str, dict[str, Counter[str]]] = {tag: defaultdict(Counter) for tag in INFLECTED}
    for sentence in sentences:
        for word, tag, lemma in zip(sentence.words, sentence.tags, sentence.lemmas, strict=True):
            word, lemma = (each.lower().replace("’", "'") for each in (word, lemma))
            # A large teacher leaves many contractions as they are.
            if tag in seen and word.replace("'", "").isalpha() and "'" not in lemma:
                seen[tag][f"^{word}"][f"^{lemma}"] += 1
    return Lemmas({tag: _rules(words) for tag, words in seen.items()})


def _rules(words: dict[str, Counter[str]]) -> dict[str, str]:
    # Each distinct word has one vote, since an unseen word is more like a rare one than a common.
    votes: dict[str, Counter[str | None]] = defaultdict(Counter)
    for word, lemmas in words.items():
        lemma = lemmas.most_common(1)[0][0]
        for ending in endings(word):
            stem = word.removesuffix(ending)
            votes[ending][lemma[len(stem) :] if lemma.startswith(stem) else None] += 1
    rules: dict[str, str] = {}
    for ending in sorted(votes, key=len):
        shorter = next((each for each in endings(ending) if each in rules), "")
        inherited = ending.removesuffix(shorter) + rules.get(shorter, "")
        best, count = votes[ending].most_common(1)[0]
        # One odd word makes a rule for that word alone.
        enough = count > votes[ending][inherited] + (not ending.startswith("^"))
        if best is not None and enough:
            rules[ending] = best
    return dict(sorted(rules.items()))
