"""Loading from the Hugging Face hub or a folder: quietly, pinned, with plain errors."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import constants, get_session, hf_hub_download
from safetensors import SafetensorError, safe_open

from storyplan.errors import StoryplanError, first_line


@contextmanager
def no_progress_bars() -> Iterator[None]:
    """Hide transformers' bars for reading and writing weights. Downloads keep theirs."""
    from transformers.utils import logging

    previous = logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)


@contextmanager
def loading(name: str | Path) -> Iterator[None]:
    """Explain a failure to load the hub model, the folder or the file `name`."""
    with offline_if_unreachable(name), no_progress_bars():
        try:
            yield
        except StoryplanError:
            raise
        except Exception as error:  # tokenizers raises no narrower kind.
            explain = _local_fault if _is_local(name) else _hub_fault
            raise StoryplanError(f"Can't load {name}: {explain(str(name), error)}") from error


@contextmanager
def offline_if_unreachable(name: str | Path) -> Iterator[None]:
    """With no network, the hub's client retries for a minute before it uses its cache."""
    before = constants.HF_HUB_OFFLINE
    constants.HF_HUB_OFFLINE = before or not (_is_local(name) or _hub_answers())
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before


def pinned_revision(name: str) -> str | None:
    """The commit that a hub name stands for now. A folder has none."""
    return None if Path(name).is_dir() else Path(hf_hub_download(name, "config.json")).parent.name


def damaged(files: Iterable[Path]) -> Iterator[Path]:
    """The weights and settings that are cut short or garbled."""
    for file in filter(Path.is_file, files):
        try:
            if file.suffix == ".json":
                json.loads(file.read_bytes())
            elif file.suffix == ".safetensors":
                safe_open(file, "numpy")
        except ValueError, SafetensorError:
            yield file


def _is_local(name: str | Path) -> bool:
    return isinstance(name, Path) or Path(name).is_absolute() or os.path.isdir(name)  # noqa: PTH112


def _hub_answers() -> bool:
    try:
        get_session().head(
            constants.ENDPOINT, timeout=constants.HF_HUB_ETAG_TIMEOUT, follow_redirects=False
        )
    except Exception:  # Its HTTP library differs from one release to the next.
        return False
    return True


def _local_fault(name: str, error: Exception) -> str:
    path = Path(name)
    if os.fsencode(name) != name.encode(errors="replace"):
        return "its path is not UTF-8. Rename it, or set PYTHONUTF8=1."
    if not path.exists():
        return "there is no such file or folder. Check the path, or put it back."
    if file := next(damaged([path, *sorted(path.glob("*"))]), None):
        return f"{file.name} is damaged. Copy it again, or train again."
    return f"{first_line(error)}. Check that all its files are there."


def _hub_fault(name: str, error: Exception) -> str:
    cached = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    if file := next(damaged(sorted(cached.glob("snapshots/*/*"))), None):
        return f"its {file.name} is damaged. Delete {file.resolve()} to have it fetched again."
    if constants.HF_HUB_OFFLINE and isinstance(error, OSError):
        return (
            "it is no folder, nor whole in the cache, and the hub is out of reach. Check the name, "
            "the network and HF_HUB_OFFLINE. `storyplan download` fetches models ahead of time."
        )
    return f"{first_line(error)}. Check the name, the network and the disk."
