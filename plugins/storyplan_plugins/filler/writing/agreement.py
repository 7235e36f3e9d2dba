"""Whether a subject agrees with the word after it."""

_SINGULAR = {"is", "was", "has", "does", "isn't", "wasn't", "hasn't", "doesn't"}
_PLURAL = {"are", "were", "aren't", "weren't", "haven't", "don't", "'re", "'ve"}


def number(after: str) -> int:
    """1 if the next word wants a plural, -1 if a singular, and else 0."""
    return (after in _PLURAL) - (after in _SINGULAR)


def agrees(pronoun: str, after: str) -> bool:
    """A doubtful case counts against a pronoun, because a name can always stand in for it."""
    if pronoun in ("he", "she", "it"):
        return after not in _PLURAL and after not in ("am", "'m")
    if after in ("am", "'m", "was", "wasn't"):
        return pronoun == "i"
    is_third_singular = after.endswith("s") and not after.endswith(("ss", "us"))
    return not (after in _SINGULAR or is_third_singular)
