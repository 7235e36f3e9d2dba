"""What the text makes of each placeholder, before anyone plays it."""

from collections import defaultdict
from typing import NamedTuple

import torch
from torch import Tensor

from storyplan_plugins.filler.profiles import POSSESSIVE, PROFILES, SUBJECT_CASE
from storyplan_plugins.filler.reading import Reading
from storyplan_plugins.filler.writing.agreement import number


class Part(NamedTuple):
    entity: str
    blanks: list[int]
    #: The chance of each of `PROFILES`.
    chances: Tensor
    #: Above 0 if its verbs are plural, and below if they are singular.
    number: int


def find_parts(reading: Reading) -> list[Part]:
    places = defaultdict(list)
    for at, blank in enumerate(reading.blanks):
        places[blank.entity].append(at)
    chances = reading.network.profile.forward(reading.surroundings).log_softmax(-1)
    found, hidden = reading.cases, reading.setting.hidden.pronouns
    parts = []
    for entity, blanks in places.items():
        subjects = (reading.blanks[at] for at in blanks if found[at] == SUBJECT_CASE)
        plural = sum(number(blank.after) for blank in subjects)
        ruled_out = {"i", "we", "you"} - hidden
        ruled_out |= {"he", "she", "it", "i"} if plural > 0 else {"they", "we"} if plural else set()
        if any(found[at] >= POSSESSIVE for at in blanks):
            ruled_out.add("")
        allowed = torch.tensor([each.pronoun not in ruled_out for each in PROFILES])
        scores = chances[blanks].mean(0).masked_fill(~allowed, -torch.inf)
        parts.append(Part(entity, blanks, scores.softmax(0), plural))
    return parts
