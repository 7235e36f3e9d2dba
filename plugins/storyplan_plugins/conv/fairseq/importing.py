"""A fairseq checkpoint and its dictionaries, as a run."""

from functools import partial
from pathlib import Path

from storyplan import Chain, Plugins, Run, StoryplanError
from storyplan.toolkit import Manifest, read_lines, write_run
from storyplan_plugins.conv import Conv
from storyplan_plugins.conv.codec import PairCodec
from storyplan_plugins.conv.fairseq.checkpoint import Checkpoint
from storyplan_plugins.conv.fairseq.weights import fill
from storyplan_plugins.conv.network import Network
from storyplan_plugins.conv.pairs import Task
from storyplan_plugins.conv.stage import Stage
from storyplan_plugins.conv.stored import save_stages
from storyplan_plugins.conv.vocabulary import SPECIALS, Vocabulary


def import_checkpoint(
    checkpoint: str | Path,
    dictionaries: str | Path,
    output: str | Path,
    *,
    stages: str = "direct",
    level: str | None = None,
    base: str | Path | None = None,
    plugins: Plugins | None = None,
    overwrite: bool = False,
) -> Run:
    """Make the run `output`, which writes `level` of the chain `stages`: by default its text.

    `dictionaries` is the folder that fairseq-preprocess wrote. `base` is a Fusion model's first
    checkpoint, if that has moved.
    """
    plugins, folder = plugins or Plugins(), Path(output)
    chain = Chain.parse(stages, plugins)
    levels, level = (
        [*(each.name for each in chain.all_plans), chain.text_level],
        level or chain.text_level,
    )
    if level not in levels:
        raise StoryplanError(f"{chain} has no level {level!r}. Give {' or '.join(levels)}.")
    saved = Checkpoint.read(Path(checkpoint))
    network = _network(saved, base)
    sizes = network.shape.encoder.words, network.shape.decoder.words
    source, target = map(
        _dictionary, _dictionary_files(Path(dictionaries), saved), sizes, strict=True
    )
    manifest = Manifest(
        model=Conv.name,
        chains=[str(chain)],
        stages=["realizer" if level == chain.text_level else "planner"],
        options={each.name: each.level_options() for each in chain.decompositions},
        annotator=plugins.annotator if chain.needs else None,
        data={"fairseq_checkpoint": saved.path.name},
    )
    stage = Stage(network, PairCodec(source, target))
    save = partial(save_stages, {Task(str(chain), level): stage})
    return write_run(folder, manifest, save, overwrite)


def _network(saved: Checkpoint, base: str | Path | None) -> Network:
    if base and not saved.flag("pretrained"):
        raise StoryplanError(f"{saved.path} is no Fusion model. Leave out --base.")
    try:
        first = _first(saved, base).shape if saved.flag("pretrained") else None
        network = Network(saved.shape.model_copy(update={"first": first}))
        fill(network, saved.weights)
    except (LookupError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise StoryplanError(
            f"The weights of {saved.path} don't fit its options, or its base's: {cause}. "
            "Give the checkpoints as fairseq-train wrote them."
        ) from error
    return network


def _first(saved: Checkpoint, base: str | Path | None) -> Checkpoint:
    """A Fusion checkpoint has its first model's weights, but not that model's options."""
    named = Path(saved.options["pretrained_checkpoint"])
    places = [Path(base)] if base else [named, saved.path.parent / named.name]
    for path in places:
        if path.is_file() and not path.samefile(saved.path):
            return Checkpoint.read(path)
    raise StoryplanError(
        f"{saved.path} is a Fusion model, and its first model is not at {places[0]}. "
        "Give that checkpoint as --base."
    )


def _dictionary_files(folder: Path, saved: Checkpoint) -> list[Path]:
    """A training that was not told the languages found them in its data's names: `train.A-B.*`."""
    told = [str(saved.options.get(f"{side}_lang")) for side in ("source", "target")]
    found = (path.name.split(".")[1].split("-") for path in sorted(folder.glob("*.*-*.*")))
    for languages in (told, *found):
        files = [folder / f"dict.{language}.txt" for language in languages]
        if len(files) == 2 and all(file.is_file() for file in files):
            return files
    raise StoryplanError(
        f"Found no source and target dictionary in {folder}. Give the whole folder that "
        "fairseq-preprocess wrote."
    )


def _dictionary(path: Path, size: int) -> Vocabulary:
    # A line is a word and its count.
    words = [*SPECIALS, *(line.split()[0] for line in read_lines(path) if line.strip())]
    if len(words) != size:
        raise StoryplanError(
            f"{path} makes {len(words):,} words, and the checkpoint has {size:,}. Give the "
            "dictionaries that it was trained with."
        )
    return Vocabulary(words)
