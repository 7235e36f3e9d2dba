"""Questions as concurrent requests. The client retries rate limits, timeouts and failures."""

import re
from collections.abc import Mapping, Sequence
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any
from zlib import crc32

import openai

from storyplan import ChatModel, Question, Reply, log
from storyplan_plugins.server import OpenAI
from storyplan_plugins.server.connection import Connection

#: How llama.cpp, vLLM and OpenAI say that the context is too short.
_OVERFLOW = re.compile(r"context[ _](?:size|length|window)|maximum model length|max_model_len")
#: Some models refuse these, and write well enough without.
_OPTIONAL = ("temperature", "top_p", "top_k", "seed")
#: English has about four, so this errs towards a shorter prompt.
_CHARACTERS_PER_TOKEN = 3


class ServerChat(ChatModel):
    def __init__(self, model: str, options: OpenAI) -> None:
        self._model, self._options, self._connection = model, options, Connection(options)
        self._sent: set[Question] = set()
        self._arrived = SimpleQueue[tuple[Question, Reply | Exception]]()
        self._refused: set[str] = set()
        self._refusing = Lock()

    def reply(self, questions: Sequence[Question]) -> Mapping[Question, Reply]:
        while True:
            unsent = [each for each in questions if each not in self._sent]
            for question in unsent[: self._options.concurrency - len(self._sent)]:
                self._sent.add(question)
                # Unlike an executor's threads, these let Ctrl-C end the command at once.
                Thread(target=self._deliver, args=[question], daemon=True).start()
            question, outcome = self._arrived.get()
            self._sent.remove(question)
            if question not in questions:
                continue
            if isinstance(outcome, Exception):
                raise outcome
            return {question: outcome}

    def _deliver(self, question: Question) -> None:
        try:
            self._arrived.put((question, self._ask(question)))
        except Exception as error:
            self._arrived.put((question, error))

    def _ask(self, question: Question) -> Reply:
        if not self._fits(question):
            return Reply(end="overflow")
        messages = [{"role": each.role, "content": each.content} for each in question.messages]
        limit: int | None = question.max_tokens
        while True:
            settings = self._settings(question, limit)
            try:
                return self._read(self._connection.post(self._model, messages, settings))
            except openai.APIError as error:
                complaint = str(error.body).lower() if _is_about_request(error) else ""
                named = [key for key in settings if re.search(rf"\b{key}\b", complaint)]
                if _OVERFLOW.search(complaint) and not limit:
                    return Reply(end="overflow")
                if "max_tokens" in named and "max_completion_tokens" in complaint:
                    self._refuse("max_tokens")
                elif _OVERFLOW.search(complaint) or any(key.startswith("max") for key in named):
                    limit = None  # The server then allows as many tokens as it has room for.
                elif named:
                    self._refuse(named[0])
                else:
                    failure = self._connection.explained(error)
                    break
        raise failure  # Out here it holds no trace of the client's error, which may show the key.

    def _fits(self, question: Question) -> bool:
        tokens = sum(len(each.content) for each in question.messages) / _CHARACTERS_PER_TOKEN
        context = self._options.context
        return not context or tokens + min(question.max_tokens, context / 4) <= context

    def _settings(self, question: Question, limit: int | None) -> dict[str, float]:
        sampling = question.request.sampling
        settings = {
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "seed": crc32(question.request.seed.encode()) >> 1,
        }
        if sampling.top_k and "top_k" in sampling.model_fields_set:  # OpenAI's own API has none.
            settings["top_k"] = sampling.top_k
        if limit:
            # Ollama reads only the older name, and OpenAI's reasoning models only the newer.
            settings["max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"] = (
                limit
            )
        return {key: value for key, value in settings.items() if key not in self._refused}

    def _refuse(self, setting: str) -> None:
        with self._refusing:
            if setting in _OPTIONAL and setting not in self._refused:
                log.warning(
                    "The server refuses %s for %s, so it is left out.", setting, self._model
                )
            self._refused.add(setting)

    def _read(self, completion: Any) -> Reply:
        try:
            choice = completion.choices[0]
            content = choice.message.content or ""
            if not isinstance(content, str):  # In parts, of which some are reasoning.
                content = "".join(part["text"] for part in content if part["type"] == "text")
        except AttributeError, LookupError, TypeError:
            raise self._connection.no_chat_api() from None
        if choice.finish_reason == "content_filter" or choice.message.refusal:
            return Reply(end="refused")
        text = self._connection.without_key(content)
        return Reply(text, "cut" if choice.finish_reason == "length" else "done")


def _is_about_request(error: openai.APIError) -> bool:
    # Older llama.cpp gives an overflow the status 500.
    status = getattr(error, "status_code", None)
    return status in (400, 413, 422) or error.type == "exceed_context_size_error"
