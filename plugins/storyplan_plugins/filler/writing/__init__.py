"""Writing the mentions: first who each placeholder is, and then the words for each place."""

from collections.abc import Sequence
from random import Random

from storyplan import Character
from storyplan_plugins.filler.reading import Reading
from storyplan_plugins.filler.writing.casting import cast_parts
from storyplan_plugins.filler.writing.naming import Namer
from storyplan_plugins.filler.writing.parts import find_parts
from storyplan_plugins.filler.writing.referring import refer


def write_mentions(
    reading: Reading, cast: Sequence[Character], required: int, random: Random
) -> list[str]:
    """The first `required` of the cast were asked for; the others are used where they fit."""
    parts = find_parts(reading)
    players = cast_parts(reading, parts, cast, required)
    namer = Namer(reading, cast, random)
    # The main parts choose first, since no two may have the same words.
    entities = {
        part.entity: namer.known(players[part.entity])
        if part.entity in players
        else namer.invented(part)
        for part in sorted(parts, key=lambda part: -len(part.blanks))
    }
    return refer(reading, entities, random)
