"""Whole chains. storyplan writes first, and each peer then makes segments of the same lengths."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest
from unittest.mock import patch

from transformers import AutoTokenizer

from benchmarks.speed.peers import PEERS, Call, Peer, merged_starter
from benchmarks.speed.timing import beside, timed
from storyplan import Corpus, End, Request, Sampling, Segment, Words, Writer
from storyplan.generation.writer import BATCH_SIZE
from storyplan.models.tokens import Codec

STORIES, WORDS = 32, Words(40, 120)


def batch(corpus: Corpus) -> Iterator[str]:
    for chain in ("fist", "srl,coref"):
        yield from _race(corpus, chain, STORIES, WORDS)


def single(corpus: Corpus) -> Iterator[str]:
    return _race(corpus, "fist", 1, Words(200, 300))


def guidance(corpus: Corpus) -> Iterator[str]:
    """Guided stories are other stories, so the times are for 1,000 tokens."""
    runs = (_write(_prompts(corpus, BATCH_SIZE), "fist", WORDS, each) for each in (1, 0))
    guided, free = (1000 * seconds / _tokens(stories) for stories, seconds in runs)
    yield beside("1,000 guided tokens of fist", guided, "with no guidance", free)


def _prompts(corpus: Corpus, count: int) -> list[str]:
    return list(islice(dict.fromkeys(record.prompt for record in corpus.read("test")), count))


def _tokens(stories: Sequence[Sequence[Call]]) -> int:
    return sum(call.new_tokens for story in stories for call in story)


def _race(corpus: Corpus, chain: str, count: int, words: Words) -> Iterator[str]:
    stories, ours = _write(_prompts(corpus, count), chain, words)
    tokens = _tokens(stories)
    for name, load in PEERS.items():
        peer = load()
        peer([Call(stories[0][0].context, 2)])
        _, theirs = timed(partial(_replay, peer, stories))
        yield beside(f"{count} by {chain}, {tokens:,} tokens, no filler", ours, name, theirs)


def _write(
    prompts: Sequence[str], chain: str, words: Words, guidance: float = 0
) -> tuple[list[list[Call]], float]:
    """The peers have no filler, so the time ends with the language model's work. Nor have they
    guidance, which is timed by itself.
    """
    writer = Writer(words=words, sampling=Sampling(guidance=guidance))
    answered = dict[Request, Segment]()
    entity = writer.chain(chain).entity
    complete = partial(writer.complete, seed=0, stop_after=entity.name if entity else None)
    writer.words = Words(2, 6)
    list(complete([writer.draft("Loads the model.", chain)]))
    writer.words, model = words, writer.pipelines.model(writer.pipelines.run)
    generate = model.generate

    def noted(requests: Sequence[Request]) -> Mapping[Request, Segment]:
        answered.update(answers := generate(requests))
        return answers

    drafts, listener = [writer.draft(each, chain) for each in prompts], None
    if len(prompts) == 1:
        listener = list[Segment]().append
    with patch.object(model, "generate", noted):
        _, seconds = timed(lambda: list(complete(drafts, listener=listener)))

    codec, stories = Codec(AutoTokenizer.from_pretrained(merged_starter())), defaultdict(list)
    for request, answer in answered.items():
        context = codec.encode([*request.context, replace(request.blank, end=End.CUT)]).tokens
        whole = codec.encode([*request.context, answer]).tokens
        stories[request.story].append(Call(context, len(whole) - len(context)))
    return list(stories.values()), seconds


def _replay(peer: Peer, stories: Sequence[Sequence[Call]]) -> None:
    """All first segments, then all second ones, in batches of like contexts."""
    for turn in zip_longest(*stories):
        calls = sorted(filter(None, turn), key=lambda call: len(call.context))
        for start in range(0, len(calls), BATCH_SIZE):
            peer(calls[start : start + BATCH_SIZE])
