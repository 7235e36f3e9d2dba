"""The legacy environment: fairseq and AllenNLP, which can't be installed beside current torch."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from platformdirs import user_data_path

from storyplan import StoryplanError

VARIABLE = "STORYPLAN_LEGACY_PYTHON"
COMMAND = "python -m storyplan_plugins.legacy"
_PYTHON = "3.8"
_PINS = Path(__file__).with_name("requirements.txt")
#: A copy of the pins marks a folder as ours, so that no other environment is ever downgraded.
_OUR_PINS = "storyplan-pins.txt"


def default_folder() -> Path:
    return user_data_path("storyplan") / "legacy"


def interpreter() -> Path:
    """The Python that the variable names, or else the one in the default folder."""
    named = os.environ.get(VARIABLE)
    python = Path(named).expanduser() if named else _python_in(default_folder())
    if not (found := shutil.which(python)):
        raise StoryplanError(
            f"The legacy environment is missing: there is no interpreter at {python}. Build it "
            f"with `{COMMAND}`, or set {VARIABLE} to the python of your own."
        )
    return Path(found).absolute()


def build(folder: Path) -> Path:
    """Make the environment in `folder`, or complete the one there. Return its interpreter."""
    python = _python_in(folder.absolute())
    if folder.exists() and not (folder / _OUR_PINS).is_file() and any(folder.iterdir()):
        raise StoryplanError(f"{folder} holds something else. Choose a new or empty folder.")
    beside_us = shutil.which("uv", path=sysconfig.get_path("scripts"))
    if not (uv := beside_us or shutil.which("uv")):
        raise StoryplanError("Building the legacy environment takes uv: pip install uv")
    folder.mkdir(parents=True, exist_ok=True)
    pins = shutil.copyfile(_PINS, folder / _OUR_PINS)
    _run(uv, "venv", "--no-project", "--allow-existing", "--python", _PYTHON, folder.absolute())
    # Installers reject the metadata of omegaconf 2.0, so nothing is resolved.
    _run(uv, "pip", "install", "--no-deps", "--python", python, "--requirement", pins.absolute())
    return python


def _python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _run(*command: str | Path) -> None:
    if subprocess.run(command).returncode:
        raise StoryplanError(
            f"uv failed, as it says above. It needs the network, and Python "
            f"{_PYTHON} or leave to download it. Repeat the command to go on."
        )
