"""One of the cast."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Character:
    name: str
    #: "he", "she", "they" or "it". None leaves it to the filler.
    pronoun: str | None = None
    aliases: tuple[str, ...] = ()
    #: The character's placeholder. None leaves it to the filler.
    entity: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    def __str__(self) -> str:
        details = ", ".join(filter(None, (self.pronoun, *self.aliases)))
        text = f"{self.name} ({details})" if details else self.name
        return f"{self.entity} = {text}" if self.entity else text
