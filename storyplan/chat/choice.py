"""Which models are given instructions, and what those can't do."""

from collections.abc import Iterator, Sequence
from typing import cast

from storyplan.chat.instructed import Instructed
from storyplan.chat.transport import ChatModel
from storyplan.decomposition import Plan
from storyplan.models.base import DEFAULT_BACKEND, Backend, LanguageModel
from storyplan.registry import Plugins
from storyplan.run import Run


def takes_instructions(spec: str, backend: Backend) -> bool:
    if backend.name != DEFAULT_BACKEND:
        return backend.chats
    from storyplan.chat.template import has_template

    return has_template(_hub_name(spec))


def chat_model(model: LanguageModel, spec: str, plugins: Plugins) -> LanguageModel:
    if not isinstance(model, ChatModel):
        from storyplan.chat.local import LocalChat, LocalModel

        model = LocalChat(cast(LocalModel, model), _hub_name(spec))
    return Instructed(model, spec, plugins)


def limits(run: Run, backend: Backend, plans: Sequence[Plan]) -> Iterator[str]:
    for plan in plans:
        if plan.focus:
            yield f"The {run} plans {plan.name} without {plan.focus_name}, which needs training."
    if backend.chats:
        yield (
            f"The {run} gives whole replies, so guidance can only name the plan's words to it, and "
            "there is no loop penalty."
        )


def _hub_name(spec: str) -> str:
    return spec.removeprefix(f"{DEFAULT_BACKEND}:")
