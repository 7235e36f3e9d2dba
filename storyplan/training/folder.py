"""A run folder while it is trained: claimed, resumed, and finished in one atomic step."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import file_digest, sha256
from pathlib import Path

from storyplan.errors import StoryplanError, log
from storyplan.run import MANIFEST, UNFINISHED, Manifest, Run
from storyplan.storage import writing

_LOCK = ".lock"
_WEIGHTS = "weights-" + "[0-9a-f]" * 12


def check_free(folder: Path, overwrite: bool) -> None:
    """Refuse a folder where training would replace something."""
    if (folder / MANIFEST).exists():
        if not overwrite:
            raise StoryplanError(
                f"{folder} holds a finished run. Choose another folder, or add --overwrite."
            )
    elif folder.exists() and not (folder / UNFINISHED / MANIFEST).exists():
        # What a command leaves if it is killed while it claims the folder.
        own = {folder / _LOCK, folder / UNFINISHED, *folder.glob(f"{UNFINISHED}/run.partial-*")}
        if not (folder.is_dir() and all(path in own for path in folder.rglob("*"))):
            raise StoryplanError(f"{folder} exists and is not a run. Choose a new or empty folder.")


@contextmanager
def claimed(folder: Path, job: Manifest, overwrite: bool) -> Iterator[Path]:
    """Yield the folder for checkpoints: as it was left if it is `job`'s, or else empty."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout as error:
        raise StoryplanError(f"Another command is training in {folder}.") from error
    with lock:
        check_free(folder, overwrite)
        work = folder / UNFINISHED
        if (work / MANIFEST).exists() and (changed := _differences(Manifest.read(work), job)):
            if not overwrite and _has_progress(work):
                raise StoryplanError(
                    f"{folder} holds an unfinished run that differs in {', '.join(changed)}. "
                    "Repeat its command to resume, or add --overwrite to start afresh."
                )
            shutil.rmtree(work)
        job.write(work)
        try:
            yield work
        except KeyboardInterrupt, OSError:
            if _has_progress(work):
                log.info("The last checkpoint is kept in %s. Repeat the command to go on.", work)
            raise


def finish(folder: Path, manifest: Manifest, save: Callable[[Path], None]) -> Run:
    """Put the weights in place. Any run that was there stays whole until `run.json` is replaced."""
    staged = folder / UNFINISHED / "weights"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    with writing(staged):
        save(staged)
    for path in staged.glob("*.safetensors"):  # They are written for their owner alone.
        path.chmod(staged.stat().st_mode & 0o666)
    weights = folder / _name(staged)
    if weights.exists() and not is_intact(weights):  # The same training, damaged since.
        shutil.rmtree(weights)
    if not weights.exists():
        staged.rename(weights)
    manifest.model_copy(update={"weights": weights.name}).write(folder)
    for stale in {folder / UNFINISHED, *folder.glob(_WEIGHTS)} - {weights}:
        shutil.rmtree(stale)
    return Run.open(folder)


def write_run(
    folder: Path, manifest: Manifest, save: Callable[[Path], None], overwrite: bool
) -> Run:
    """Make a run of weights that were trained elsewhere."""
    check_free(folder, overwrite)
    with claimed(folder, manifest, overwrite):
        return finish(folder, manifest, save)


def is_intact(weights: Path) -> bool:
    """Whether a run's weights are as they were saved."""
    return _name(weights) == weights.name


def _has_progress(work: Path) -> bool:
    return any(path.name != MANIFEST for path in work.glob("*"))


def _differences(old: Manifest, new: Manifest) -> list[str]:
    before, after = (each.model_dump(exclude={"training"}) | each.training for each in (old, new))
    return [key for key in after | before if before.get(key) != after.get(key)]


def _name(weights: Path) -> str:
    digest = sha256()
    for path in sorted(path for path in weights.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return f"weights-{digest.hexdigest()[:12]}"
