"""Writing stories, one or a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from storyplan.chain import Chain, Stages
from storyplan.errors import StoryplanError, unknown
from storyplan.generation.asking import Listener, Refused
from storyplan.generation.batching import batched
from storyplan.generation.editor import Editor
from storyplan.generation.edits import outline_level, typed
from storyplan.generation.redo import Redo
from storyplan.generation.script import Script
from storyplan.generation.seeds import new_seed
from storyplan.generation.words import Words
from storyplan.models.base import Sampling
from storyplan.pipeline import Pipelines
from storyplan.quiet import quiet
from storyplan.record import Record
from storyplan.registry import Plugins
from storyplan.run import STARTER, Run
from storyplan.shards import Job, Work, Workers
from storyplan.shards.spool import Spool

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
        self.device = device

    def __getstate__(self) -> dict[str, Any]:
        """Another process loads the models for itself."""
        run, plugins = self.pipelines.run, self.pipelines.plugins
        return vars(self) | {"pipelines": Pipelines(run, plugins, "generate", self.device)}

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
        workers: Workers = None,
        editor: Editor | None = None,
        redo: int | None = None,
    ) -> Work[Record]:
        """Keep each draft's levels, and write the missing ones and the story. Order is kept.

        With `redo`, the story is kept too, but for the paragraph of that number, from 1.
        """
        if batch_size < 1:
            raise StoryplanError("The batch size must be at least 1.")
        if (listener or editor) and workers not in (None, 1):
            raise StoryplanError("Only work in one process can be followed. Leave out the workers.")
        if redo is not None and (stop_after or editor):
            raise StoryplanError("Redoing a paragraph has no level to stop after or to review.")
        checked = isinstance(drafts, Sequence | Spool)
        seed = new_seed() if seed is None else seed
        job = _Writing(self, stop_after, seed, batch_size, listener, editor, redo, checked)
        for draft in drafts if checked else ():  # Find a slip in the last before writing the first.
            job.script(draft, 0)
        return Work(job, _with_repeats(drafts), workers)


@dataclass(frozen=True)
class _Writing(Job[tuple[Record, int], Record]):
    writer: Writer
    stop_after: str | None
    seed: int
    batch_size: int
    listener: Listener | None
    editor: Editor | None
    redo: int | None
    #: Whether the user has seen the warnings about the drafts.
    checked: bool

    def __call__(self, items: Iterable[tuple[Record, int]]) -> Iterator[Record]:
        def script(item: tuple[Record, int]) -> Script:
            with quiet() if self.checked else nullcontext():
                return self.script(*item)

        stories = (script(item).steps() for item in items)
        for outcome in batched(stories, self.writer.pipelines, self.batch_size):
            if isinstance(outcome, Refused):
                raise outcome
            yield outcome

    def script(self, draft: Record, repeat: int) -> Script:
        writer = self.writer
        pipeline = writer.pipelines.get(writer.chain_of(draft))
        levels = [level.name for level in pipeline.chain.levels]
        if self.stop_after is not None and self.stop_after not in levels:
            raise unknown("level to stop after", self.stop_after, levels)
        # A story's stream depends on its own prompt, not on its neighbours.
        stream = f"{self.seed}/{draft.prompt}/{repeat}"
        draft = draft.replace(seed=self.seed)
        common = pipeline, draft, writer.sampling, writer.words, stream
        if self.redo is not None:
            return Redo(*common, paragraph=self.redo - 1)
        return Script(*common, self.stop_after, self.listener, self.editor)

    def identity(self) -> object:
        writer, run = self.writer, self.writer.pipelines.run
        models = run.manifest, run.stamp(), writer.device
        # A setting that was given holds for plans too, even if it equals the default.
        sampling = writer.sampling.model_dump(exclude_unset=True)
        options = sampling, writer.words, self.stop_after, self.seed, self.redo
        return models, options, writer.pipelines.plugins.fingerprint()

    def uses_model(self) -> bool:
        return True

    def shard_size(self) -> int:
        return self.batch_size

    def chosen_seed(self) -> int:
        return self.seed


def _with_repeats(drafts: Iterable[Record]) -> Iterator[tuple[Record, int]]:
    """Each draft, with how many before it have its prompt. No shard could count that alone."""
    seen = Counter[int]()
    for draft in drafts:
        yield draft, seen[hash(draft.prompt)]
        seen[hash(draft.prompt)] += 1
