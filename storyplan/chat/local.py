"""A Hugging Face instruct model, in the same engines and decoding loop as any other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol

from storyplan.chat.template import TemplateCodec
from storyplan.chat.transport import ChatModel, Question, Reply
from storyplan.models.base import Request
from storyplan.models.decoding import Decoder
from storyplan.models.hub import loading
from storyplan.segment import Segment

#: The share of the context that is kept for a long reply. Beyond that, it goes through a window.
_ROOM_FOR_REPLY = 0.25


class LocalModel(Protocol):
    """What the Hugging Face back end loads."""

    revision: str | None

    @property
    def decoder(self) -> Decoder: ...


class LocalChat(ChatModel):
    """`model` under the chat template of `name`, which it was loaded from."""

    guides = True

    def __init__(self, model: LocalModel, name: str) -> None:
        from transformers import AutoTokenizer

        self._model, self.revision = model, model.revision
        with loading(name):
            options: dict[str, Any] = {"revision": self.revision, "trust_remote_code": False}
            self._codec = TemplateCodec(AutoTokenizer.from_pretrained(name, **options))
        self._requests: dict[Question, Request] = {}

    def reply(self, questions: Sequence[Question]) -> Mapping[Question, Reply]:
        new = {each: _request(each) for each in questions if each not in self._requests}
        if unfit := [each for each, request in new.items() if not self._fits(each, request)]:
            return dict.fromkeys(unfit, Reply(end="overflow"))
        self._requests = {each: new.get(each) or self._requests[each] for each in questions}
        written = self._decoder.generate(list(self._requests.values()))
        return {q: Reply(written[r].text) for q, r in self._requests.items() if r in written}

    def _fits(self, question: Question, request: Request) -> bool:
        context = self._decoder.context
        tokens = self._codec.encode([*request.context, request.blank]).tokens
        return len(tokens) + min(question.max_tokens, _ROOM_FOR_REPLY * context) <= context

    @cached_property
    def _decoder(self) -> Decoder:
        return self._model.decoder.with_codec(self._codec)


def _request(question: Question) -> Request:
    turns = [Segment(m.level, m.content, given=m.role == "user") for m in question.messages]
    blank = replace(question.request.blank, focus=None)
    # Until it has been checked, no part of a reply is final.
    return replace(question.request, context=turns, blank=blank, on_text=None)
