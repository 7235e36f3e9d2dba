"""A new plugin's package, from the files in `templates/`."""

import re
from pathlib import Path
from string import Template
from typing import Literal

from storyplan.errors import StoryplanError
from storyplan.registry import NAME_RULE, Plugins, is_name

Scaffold = Literal["plan", "interleaved", "entity"]
_TEMPLATES = Path(__file__).with_name("templates")


def new_plugin(name: str, kind: Scaffold = "plan", folder: str | Path | None = None) -> Path:
    """Write an installable package, by default into `storyplan-NAME`, and return its folder."""
    # A distribution's name must end in a letter or a digit.
    if not (is_name(name) and name[-1].isalnum()):
        raise StoryplanError(f"{name!r} won't do. Choose a name of {NAME_RULE}.")
    module = f"storyplan_{name.replace('-', '_')}"
    if source := Plugins().sources.get(name) or (module == "storyplan_plugins" and "storyplan"):
        raise StoryplanError(f"The name {name!r} is taken by {source}. Choose another.")
    folder = Path(folder or f"storyplan-{name}")
    if folder.exists() and any(folder.iterdir()):
        raise StoryplanError(f"{folder} is not empty. Name another folder with -o.")
    title = re.sub(r"[-_]", "", name.title()) + "Level"
    for path, template in {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"{module}.py": kind,
        f"tests/test_{module}.py": f"test_{kind}",
    }.items():
        text = Template((_TEMPLATES / f"{template}.tmpl").read_text("utf-8"))
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text.substitute(name=name, module=module, title=title), "utf-8")
    return folder
