"""The seed of a command that was given none."""

from secrets import randbelow


def new_seed() -> int:
    return randbelow(10**6)
