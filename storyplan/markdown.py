"""Text as Markdown in which it stays text."""

import re
from collections.abc import Iterable

_MARKS = re.compile(r"[\\`*_\[\]<>|&#~$]")
#: What would start a list, a rule or an underline.
_BLOCK = re.compile(r"\A(\d*)((?<=\d)[.)](?!\d)|(?<!\d)[-+=:])")


def escaped(text: str) -> str:
    """One line."""
    return _BLOCK.sub(r"\1\\\2", _MARKS.sub(r"\\\g<0>", " ".join(text.split())))


def document(sections: Iterable[tuple[str, str]]) -> str:
    """The prompt as a title, the story, and then each level."""
    texts = dict(sections)
    prompt, story = texts.pop("prompt", ""), texts.pop("story", "")
    blocks = [f"# {escaped(prompt)}" if prompt.strip() else "", _paragraphs(story)]
    for name, text in texts.items():
        blocks += [f"## {escaped(name)}", _paragraphs(text)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _paragraphs(text: str) -> str:
    """Two spaces keep a single line break, as verse needs."""
    lines = "\n".join(map(escaped, text.splitlines())).strip()
    return "\n\n".join(each.replace("\n", "  \n") for each in re.split(r"\n{2,}", lines))
