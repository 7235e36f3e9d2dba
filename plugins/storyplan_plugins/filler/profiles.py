"""What the network guesses beside the words: what an entity is, and a mention's case."""

from typing import NamedTuple

from storyplan_plugins.pronouns import FORMS


class Profile(NamedTuple):
    #: Empty if the story uses none for it.
    pronoun: str
    #: "person" or "thing" if it has a name.
    named: str


PROFILES = [
    Profile(pronoun, named) for pronoun in ("", *FORMS) for named in ("", "person", "thing")
]

SUBJECT_CASE, OBJECT, POSSESSIVE, INDEPENDENT, REFLEXIVE = range(5)
#: Each pronoun in the five cases.
CASES = {
    "i": ("I", "me", "my", "mine", "myself"),
    "we": ("we", "us", "our", "ours", "ourselves"),
    "you": ("you", "you", "your", "yours", "yourself"),
    "he": ("he", "him", "his", "his", "himself"),
    "she": ("she", "her", "her", "hers", "herself"),
    "they": ("they", "them", "their", "theirs", "themselves"),
    "it": ("it", "it", "its", "its", "itself"),
}
