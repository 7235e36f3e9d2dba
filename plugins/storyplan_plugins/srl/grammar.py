"""The text of an action plan.

A line is a sentence, `;` parts its frames, and `|` parts a frame's verb and arguments. A sentence
with no frame is a `-`.
"""

from collections.abc import Iterable

from storyplan import StoryplanError

#: The verb, and then the arguments.
Fields = list[str]
NO_FRAME = "-"
#: Matches a plan that ends inside the first word of a frame.
IN_VERB = r"(?:\A|[;\n]) *[^\s|;-][^\s|;]*\Z"
_MOST_FIELDS = 7
_LOOKALIKES = str.maketrans(";|", ",/")


def write(sentences: Iterable[list[Fields]]) -> str:
    return "\n".join("; ".join(map(_frame, frames)) or NO_FRAME for frames in sentences)


def read(text: str, *, strict: bool = True) -> list[list[Fields]]:
    """The frames of each sentence. Unless `strict`, what breaks the grammar is left out."""
    sentences = []
    for number, line in enumerate(text.split("\n"), 1):
        frames = []
        for frame in line.split(";"):
            verb, *arguments = (" ".join(field.split()) for field in frame.split("|"))
            fields = [verb, *filter(None, arguments)]
            fault = _fault(fields)
            if fault and strict:
                raise StoryplanError(f"Line {number} of the srl plan {fault}: {frame.strip()!r}.")
            if verb.strip(NO_FRAME):
                frames.append(fields[:_MOST_FIELDS])
        if line.strip():
            sentences.append(frames)
    return sentences


def _fault(fields: Fields) -> str | None:
    if len(fields) > 1 and not fields[0].strip(NO_FRAME):
        return "has a frame that does not start with its verb"
    if len(fields) > _MOST_FIELDS:
        return f"has a frame with over {_MOST_FIELDS - 1} arguments; part frames with a semicolon"
    return None


def _frame(fields: Fields) -> str:
    return " | ".join(field.translate(_LOOKALIKES) for field in fields)
