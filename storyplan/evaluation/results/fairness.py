"""Warnings of what makes a comparison unfair."""

from collections.abc import Iterable, Iterator, Sequence

from storyplan.evaluation.stories.material import Material
from storyplan.evaluation.stories.other_systems import gist, prompt_gist
from storyplan.evaluation.trials.entrants import Entrant
from storyplan.quiet import quiet
from storyplan.record import Record
from storyplan.run import STARTER, Run

#: Stories that open alike for this long are one story, however each was cut or mended.
_OPENING_CHARACTERS = 300


def unfairness(entrants: Sequence[Entrant], material: Material) -> Iterator[str]:
    trials = [entrant.trials[0] for entrant in entrants]
    for trial in trials:
        yield from trial.pipelines.caveats(trial.pipeline)
    if trials:
        yield from _unequal_training(entrants)
    runs = {run for trial in trials for run in trial.pipeline.runs}
    # The starter has not learnt the sample.
    learnt = [run for run in runs if not (material.is_sample and run.folder == STARTER)]
    for split, count in sorted(_most_stories(learnt).items()):
        yield from _overlap(material, split, count)
    if (asked := material.train_stories) and (found := sum(1 for _ in material.training())) < asked:
        yield f"The train split has only {found} stories, not the {asked} asked for."


def spent(run: Run) -> dict[str, int]:
    """The stories, updates and tokens of all the run's trainings, where its back end tells."""
    trainings = _trainings(run)
    return {
        key: sum(counts)
        for key in ("stories", "updates", "tokens")
        if (counts := [count for each in trainings if isinstance(count := each.get(key), int)])
    }


def _trainings(run: Run) -> list[dict[str, object]]:
    manifests = [*run.manifest.earlier, run.manifest.model_dump()]
    parts = [[each.get("data"), each.get("results")] for each in manifests]
    return [
        {key: value for part in each if isinstance(part, dict) for key, value in part.items()}
        for each in parts
    ]


def _most_stories(runs: Iterable[Run]) -> dict[str, int]:
    """For each split, the most stories that one training took from it."""
    most: dict[str, int] = {}
    for training in (each for run in runs for each in _trainings(run)):
        if isinstance(count := training.get("stories"), int):
            split = str(training.get("split", "train"))
            most[split] = max(count, most.get(split, 0))
    return most


def _unequal_training(entrants: Sequence[Entrant]) -> Iterator[str]:
    def schooling(entrant: Entrant) -> dict[str, object]:
        run = entrant.trials[0].run
        return {
            "base model": (run.manifest.model, run.manifest.revision),
            "number of stories": spent(run).get("stories"),
            "number of updates": spent(run).get("updates"),
            "number of chains learnt": len(run.manifest.chains),
            "training options": {
                key: value
                for key, value in run.manifest.training.items()
                if key not in ("seed", "valid_stories")
            },
        }

    first, *others = entrants
    for other in others:
        if unlike := [k for k, value in schooling(other).items() if value != schooling(first)[k]]:
            yield (
                f"The runs of {first.name} and {other.name} differ in {', '.join(unlike)}, so a "
                "difference between them need not come from the chain."
            )


def _overlap(material: Material, split: str, count: int) -> Iterator[str]:
    """A run keeps no stories, but it took the first `count` of its corpus's `split`."""

    def marks(story: Record) -> tuple[str, str]:
        return gist(story.story or "")[:_OPENING_CHARACTERS], prompt_gist(story.prompt)

    compared = list(map(marks, material.stories))
    wanted = {mark for each in compared for mark in each if mark}
    with quiet():  # Bad rows are no concern of this check.
        learnt = material.learnt(split, count)
        seen = {mark for story in learnt for mark in wanted & {*marks(story)}}
    stories = sum(story in seen for story, _ in compared)
    prompts = sum(prompt in seen and story not in seen for story, prompt in compared)
    among = f"of the {len(compared)} compared stories"
    part = "what `train --split all` takes" if split == "all" else f"the corpus's {split} split"
    if stories:
        yield (
            f"{stories} {among} are also in {part}. A model that was trained on it has seen them, "
            "and looks better than it is."
        )
    if prompts:
        yield f"{prompts} {among} share their prompt with a story in {part}."
