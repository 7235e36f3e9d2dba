"""Announces the back end for servers with OpenAI's chat API, without importing their client."""

from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator

from storyplan import Backend, Component, LanguageModel, StoryplanError, hookimpl

_EXAMPLE = "http://localhost:8080/v1"


class OpenAI(Backend):
    """A model behind OpenAI's chat API, as llama.cpp, vLLM and Ollama serve it: openai:NAME."""

    # A key may have been typed where it does not belong.
    model_config = ConfigDict(hide_input_in_errors=True)

    name = "openai"
    abilities = frozenset({"generate"})
    chats = True

    base_url: str | None = Field(None, description=f"The server's address, such as {_EXAMPLE}")
    key_variable: str = Field("OPENAI_API_KEY", description="The environment variable with the key")
    concurrency: int = Field(8, ge=1, description="The most requests at a time")
    timeout: float = Field(600, gt=0, le=86400, description="Seconds to wait for a reply")
    retries: int = Field(5, ge=0, description="After a rate limit, a timeout or a server's error")
    context: int | None = Field(
        None, ge=1, description="The context in tokens, for a server that cuts prompts silently"
    )

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(f"write a whole address, such as {_EXAMPLE}")
        # The address is shown in messages and signatures.
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("it can't hold a password or a query; the key goes in the environment")
        return parts.geturl().rstrip("/").removesuffix("/chat/completions")

    @field_validator("key_variable")
    @classmethod
    def _only_a_name(cls, name: str) -> str:
        if not (name.isidentifier() and name.isupper()):
            raise ValueError("give the variable's name in capitals, and not the key")
        return name

    def check(self, spec: str) -> None:
        if not spec.partition(":")[2]:
            raise StoryplanError("Name the server's model: --model openai:NAME.")
        if not self.base_url:
            raise StoryplanError(
                f"{spec} needs its server's address, so nothing was sent. Add --base-url, such as "
                f"{_EXAMPLE} for llama.cpp, or https://api.openai.com/v1."
            )

    def load(
        self, spec: str, revision: str | None, weights: Path | None, device: str
    ) -> LanguageModel:
        from storyplan_plugins.server.chat import ServerChat

        self.check(spec)  # With no address, the client would choose one.
        return ServerChat(spec.partition(":")[2], self)


@hookimpl
def storyplan_components() -> list[type[Component]]:
    return [OpenAI]
