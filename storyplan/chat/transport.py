"""All that a chat model has to do: messages go in, and a reply comes out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from storyplan.models.base import LanguageModel, Request


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    content: str
    #: The level that an assistant's message holds, if it is not to be repeated.
    level: str = ""


@dataclass(frozen=True, eq=False)
class Question:
    #: They take turns, and the user has the first and the last.
    messages: Sequence[Message]
    #: What the last message asks for, with the sampling and the seed.
    request: Request
    max_tokens: int


class Reply(NamedTuple):
    text: str = ""
    #: It is "cut" if the tokens ran out, and "overflow" if the messages alone are too long.
    #: If it is "refused", this story is given up, and the others go on.
    end: Literal["done", "cut", "overflow", "refused"] = "done"


class ChatModel(LanguageModel, ABC):
    """Implement `reply`. The instructions, the checks and the retries are storyplan's."""

    #: Whether it keeps to the request's targets and length by itself, token by token.
    guides: ClassVar[bool] = False

    @abstractmethod
    def reply(self, questions: Sequence[Question]) -> Mapping[Question, Reply]:
        """Answer at least one question. The others are asked again in the next call."""
