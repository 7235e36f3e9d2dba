"""Training one model on one or more chains."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

from storyplan.abstraction.levels import abstract_chain, cut
from storyplan.chain import Chain, Stages, parse_chains, warn_of_idle_options
from storyplan.corpus import Corpus
from storyplan.corpus.stories import Stories, opened
from storyplan.errors import StoryplanError, log
from storyplan.layout import PROMPT, lay_out
from storyplan.models.base import DEFAULT_MODEL, DEFAULT_REVISION, backend_for
from storyplan.progress import Progress, silent
from storyplan.record import Record
from storyplan.registry import Plugins
from storyplan.run import Manifest, Run
from storyplan.segment import Layout, Segment
from storyplan.selection import select
from storyplan.storage import checksum
from storyplan.training.folder import check_free, claimed, finish
from storyplan.training.options import Training
from storyplan.training.team import Team

#: What a run keeps of each run that it went on from.
_HISTORY = {"chains", "training", "data", "results", "weights"}


def train(
    corpus: Stories,
    chains: str | Sequence[Stages],
    output: str | Path,
    *,
    model: str | None = None,
    run: str | Path | None = None,
    training: Training | None = None,
    split: str = "train",
    limit: int | None = None,
    valid: Iterable[Record] | None = None,
    plugins: Plugins | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Run:
    """Train `model`, or go on from `run`, into the run folder `output`.

    The same training resumes there if it was interrupted. The chains take the stories in turn.
    `valid` defaults to the corpus's validation split. Under `accelerate launch`, call it in
    every process.
    """
    plugins, training, folder = plugins or Plugins(), training or Training(), Path(output)
    start = Run.choose(run, model or (None if run else DEFAULT_MODEL))
    before = start.manifest
    plugins = plugins.with_defaults(before.options, before.annotator)
    parsed = parse_chains(chains, lambda stages: Chain.parse(stages, plugins))
    warn_of_idle_options(parsed, plugins)
    backend = backend_for(before.model, plugins, "fit")
    training = _with_rank_of(before, training) if backend.takes_adapter else training.in_full()
    if training.only == "planner" and not all(chain.all_plans for chain in parsed):
        raise StoryplanError("--only planner needs a plan in every chain.")
    team = Team.join(device)
    team.by_leader(lambda: check_free(folder, overwrite))
    if training.batch_size < team.size:
        log.warning("Some processes will be idle. Raise --batch-size to at least %d.", team.size)

    source = opened(corpus)
    stories = list(select(source, split, limit, training.max_words))
    if len(stories) < len(parsed):
        raise StoryplanError(f"{len(parsed)} chains need at least as many stories.")
    if valid is None:
        valid = source.read("valid") if isinstance(source, Corpus) and split == "train" else ()
    valid = [cut(record, training.max_words) for record in islice(valid, training.valid_stories)]
    if not valid and training.valid_stories:
        log.info("No stories are held out, so there is no validation loss.")

    revision = before.revision or (DEFAULT_REVISION if before.model == DEFAULT_MODEL else None)
    language_model = backend.load(before.model, revision, start.weights, device)
    layouts = _layouts(stories, parsed, plugins, training, team, progress)
    valid_layouts = _layouts(valid, parsed, plugins, training, team, silent)
    texts = ([(s.level, s.text, s.end.name) for s in each] for each in layouts + valid_layouts)
    tuned = backend.model_dump(mode="json", exclude_defaults=True)
    other_split = {} if split == "train" else {"split": split}
    job = Manifest(
        model=before.model,
        revision=language_model.revision,
        chains=list(dict.fromkeys([*before.chains, *map(str, parsed)])),
        stages=(
            [training.only]
            if training.only and (not run or before.stages == [training.only])
            else ["planner", "realizer"]
        ),
        options=before.options
        | {each.name: each.level_options() for chain in parsed for each in chain.decompositions},
        annotator=plugins.annotator if any(chain.needs for chain in parsed) else before.annotator,
        training=training.model_dump(mode="json")
        | {f"{backend.name}.{key}": value for key, value in tuned.items()},
        data={"stories": len(stories), "checksum": checksum(texts, 16), **other_split},
        earlier=[*before.earlier, before.model_dump(include=_HISTORY)] if run else [],
    )
    with ExitStack() as claim:
        work = team.by_leader(lambda: claim.enter_context(claimed(folder, job, overwrite)))
        results = language_model.fit(layouts, valid_layouts, training, work, progress)
        done = job.model_copy(update={"results": results})
        return team.by_leader(lambda: finish(folder, done, language_model.save))


def _with_rank_of(before: Manifest, training: Training) -> Training:
    if not before.training.get("method") == training.method == "lora":
        return training
    rank = before.training["rank"]
    if "rank" in training.model_fields_set and training.rank != rank:
        raise StoryplanError(f"The run's adapter has rank {rank}, and keeps it. Leave out --rank.")
    return training.model_copy(update={"rank": rank})


def _layouts(
    stories: Sequence[Record],
    chains: Sequence[Chain],
    plugins: Plugins,
    training: Training,
    team: Team,
    progress: Progress,
) -> list[Layout]:
    layouts: list[Layout] = []
    for turn, chain in enumerate(chains):
        own = []
        for record in abstract_chain(team.share(stories[turn :: len(chains)]), chain, plugins):
            own.append(_taught(lay_out(chain, record), training))
            done = min(len(layouts) + len(own) * team.size, len(stories))
            progress("Abstracting", done, len(stories))
        layouts += team.rejoin(own)
    return layouts


def _taught(layout: Layout, training: Training) -> Layout:
    """The layout with all that this training does not teach marked as given."""

    def is_taught(segment: Segment) -> bool:
        if segment.given:
            return training.learn_prompts and segment.level == PROMPT
        return training.only in (None, "realizer" if segment.prose else "planner")

    segments = [replace(segment, given=not is_taught(segment)) for segment in layout]
    while segments[-1].given:
        segments.pop()
    return segments
