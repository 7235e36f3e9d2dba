"""Writing stories, one or a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from storyplan.chain import Chain, Stages
from storyplan.errors import StoryplanError, unknown
from storyplan.generation.edits import outline_level, typed
from storyplan.generation.script import Listener, Script, Steps
from storyplan.generation.seeds import new_seed
from storyplan.generation.words import Words
from storyplan.models.base import Request, Sampling
from storyplan.pipeline import Pipelines
from storyplan.record import Record
from storyplan.registry import Plugins
from storyplan.run import STARTER, Run
from storyplan.segment import Segment

BATCH_SIZE = 16


class Writer:
    """Writes stories with one run, or by default the starter. Models load on first use."""

    def __init__(
        self,
        run: str | Path | None = None,
        *,
        model: str | None = None,
        sampling: Sampling | None = None,
        words: Words | None = None,
        plugins: Plugins | None = None,
        device: str = "auto",
    ) -> None:
        self.pipelines = Pipelines(Run.choose(run, model), plugins or Plugins(), "generate", device)
        self.sampling = sampling or Sampling()
        self.words = words

    def chain(self, stages: Stages | None = None) -> Chain:
        """The chain `stages`, or by default the first that the run was trained on."""
        if stages is None:
            stages = (self.pipelines.run.manifest.chains or Run.open(STARTER).manifest.chains)[0]
        return self.pipelines.chain(stages)

    def chain_of(self, draft: Record) -> Chain:
        return self.chain(draft.stages or [*draft.levels] or None)

    def draft(
        self,
        prompt: str = "",
        stages: Stages | None = None,
        outline: str | None = None,
        cast: str = "",
    ) -> Record:
        """A record that asks for a story. `outline` has one event a line."""
        chain = self.chain(stages)
        levels = {} if outline is None else outline_level(chain, outline)
        return Record(id="1", prompt=typed(prompt), stages=chain.names, levels=levels, cast=cast)

    def write(
        self,
        prompt: str = "",
        stages: Stages | None = None,
        *,
        outline: str | None = None,
        cast: str = "",
        stop_after: str | None = None,
        seed: int | None = None,
        listener: Listener | None = None,
    ) -> Record:
        drafts = [self.draft(prompt, stages, outline, cast)]
        (record,) = self.complete(drafts, stop_after=stop_after, seed=seed, listener=listener)
        return record

    def complete(
        self,
        drafts: Iterable[Record],
        *,
        stop_after: str | None = None,
        seed: int | None = None,
        batch_size: int = BATCH_SIZE,
        listener: Listener | None = None,
    ) -> Iterator[Record]:
        """Keep each draft's levels, and write the missing ones and the story. Order is kept."""
        if batch_size < 1:
            raise StoryplanError("The batch size must be at least 1.")
        scripts: Iterable[Script] = self._scripts(drafts, stop_after, seed, listener)
        if isinstance(drafts, Sequence):  # Find a slip in the last draft before writing the first.
            scripts = list(scripts)
        return self._interleave((script.steps() for script in scripts), batch_size)

    def _scripts(
        self,
        drafts: Iterable[Record],
        stop_after: str | None,
        seed: int | None,
        listener: Listener | None,
    ) -> Iterator[Script]:
        seed = new_seed() if seed is None else seed
        seen = Counter[str]()
        for draft in drafts:
            pipeline = self.pipelines.get(self.chain_of(draft))
            levels = [level.name for level in pipeline.chain.levels]
            if stop_after is not None and stop_after not in levels:
                raise unknown("level to stop after", stop_after, levels)
            # A story's stream depends on its own prompt, not on its neighbours.
            stream = f"{seed}/{draft.prompt}/{seen[draft.prompt]}"
            seen[draft.prompt] += 1
            seeded = draft.replace(seed=seed)
            yield Script(pipeline, seeded, self.sampling, self.words, stream, stop_after, listener)

    def _interleave(self, stories: Iterable[Steps[Record]], batch_size: int) -> Iterator[Record]:
        """Run up to `batch_size` stories at once, starting the next whenever one is done."""
        queue = enumerate(stories)
        waiting: dict[Request, tuple[Run, int, Steps[Record]]] = {}
        done: dict[int, Record] = {}

        def advance(index: int, steps: Steps[Record], answer: Segment | None) -> None:
            try:
                run, request = next(steps) if answer is None else steps.send(answer)
            except StopIteration as finished:
                done[index] = finished.value
            else:
                waiting[request] = run, index, steps

        turn = 0
        while (starting := list(islice(queue, batch_size - len(waiting)))) or waiting:
            for index, steps in starting:
                advance(index, steps, None)
            runs = {request: run for request, (run, _, _) in waiting.items()}
            for request, answer in self._answers(runs):
                advance(*waiting.pop(request)[1:], answer)
            while turn in done:
                yield done.pop(turn)
                turn += 1

    def _answers(self, asked: Mapping[Request, Run]) -> Iterator[tuple[Request, Segment]]:
        for run in dict.fromkeys(asked.values()):
            requests = [request for request, each in asked.items() if each is run]
            yield from self.pipelines.model(run).generate(requests).items()
