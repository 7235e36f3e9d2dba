"""The client for one address. Only this file sees the key."""

import os
import re
from collections.abc import Mapping
from textwrap import shorten
from typing import Any
from urllib.parse import urlsplit

import openai

from storyplan import StoryplanError, log
from storyplan_plugins.server import OpenAI

_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|::1")
#: A shorter key, such as "ollama" or "none", may be a word of the story.
_SHORTEST_SECRET = 12
_SECONDS_TO_CONNECT = 10


class Connection:
    def __init__(self, options: OpenAI) -> None:
        self._options, self._url = options, str(options.base_url)
        self._key = os.environ.get(options.key_variable, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise StoryplanError(
                f"{options.key_variable} holds a space or an odd character. Set only the key."
            )
        address = urlsplit(self._url)
        is_local = bool(_LOOPBACK.fullmatch(address.hostname or ""))
        if self._key and address.scheme == "http" and not is_local:
            log.warning("The key in %s goes to %s unencrypted.", options.key_variable, self._url)
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",  # The client wants one, and local servers ignore it.
            max_retries=options.retries,
            timeout=openai.Timeout(options.timeout, connect=_SECONDS_TO_CONNECT),
            # The user chose no redirect's target, and no proxy on the way to this machine.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_local),
        )

    def post(self, model: str, messages: Any, settings: Mapping[str, float]) -> Any:
        try:
            return self._client.chat.completions.create(
                model=model, messages=messages, extra_body=settings
            )
        except ValueError:
            raise self.no_chat_api() from None

    def without_key(self, reply: str) -> str:
        return self._hidden(reply) if len(self._key) >= _SHORTEST_SECRET else reply

    def no_chat_api(self) -> StoryplanError:
        return StoryplanError(
            f"{self._url} answered with no chat completion. Check --base-url, which mostly ends "
            "in /v1."
        )

    def explained(self, error: openai.APIError) -> StoryplanError:
        url, variable = self._url, self._options.key_variable
        if isinstance(error, openai.APITimeoutError):
            return StoryplanError(
                f"{url} did not answer in time. Check the server, raise "
                "--set openai.timeout=SECONDS or lower openai.concurrency."
            )
        if not isinstance(error, openai.APIStatusError):
            cause = self._quoted(error.__cause__ or error)
            return StoryplanError(
                f"Can't reach {url}: {cause}. Start the server, or mend --base-url."
            )
        status = error.status_code
        if status == 401:  # Its message may hold part of the key.
            fault = f"refuses the key in {variable}" if self._key else f"needs a key in {variable}"
            return StoryplanError(f"{url} {fault}. Set that environment variable to a valid one.")
        body = error.body
        said = self._quoted(body.get("message", body) if isinstance(body, dict) else body or "")
        return StoryplanError(f"{url} answered {status}{said and ': '}{said}. {_fix(status)}")

    def _quoted(self, message: object) -> str:
        printable = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", self._hidden(str(message)))
        return shorten(printable, 300).rstrip(".")

    def _hidden(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _fix(status: int) -> str:
    if status < 400:
        return "Redirects are not followed, so give the final address as --base-url."
    if status == 429:
        return "Check your quota, or lower --set openai.concurrency=N, and repeat the command."
    if status >= 500:
        return "See the server's log, and repeat the command."
    return "Check the model's name, the key and --base-url, which mostly ends in /v1."
