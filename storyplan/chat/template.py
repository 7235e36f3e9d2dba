"""A Hugging Face model's chat template: whether it has one, and conversations as its tokens."""

import json
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from storyplan.errors import StoryplanError
from storyplan.models.tokens import FREE, Codec, Encoded
from storyplan.segment import Layout, Segment

#: Stands for a message while the template is rendered, so that no text can pass for its marks.
_SLOT = re.compile("\ue000([0-9]+)\ue001")


def has_template(name: str) -> bool:
    """Asked of every bare model, so it reads the files, and does not import transformers."""
    if _text_of(name, "chat_template.jinja"):
        return True
    with suppress(ValueError, AttributeError):
        return bool(json.loads(_text_of(name, "tokenizer_config.json")).get("chat_template"))
    return False


def _text_of(name: str, file: str) -> bytes:
    with suppress(Exception):  # Loading the model reports whatever is wrong with it.
        if Path(name).is_dir():
            return (Path(name) / file).read_bytes()
        from huggingface_hub import hf_hub_download

        from storyplan.models.hub import offline_if_unreachable

        with offline_if_unreachable(name):
            return Path(hf_hub_download(name, file)).read_bytes()
    return b""


class TemplateCodec(Codec):
    """Its layouts are conversations: given segments are the user's, and the last is blank."""

    def __init__(self, tokenizer: Any) -> None:
        super().__init__(tokenizer)
        self._plain = Codec(tokenizer)
        self._marks = set(tokenizer.get_added_vocab().values())
        closing = self._pieces([Segment("", given=True), Segment("")], is_open=False)[-1]
        # A turn may end with another token than a text does.
        self.next = next((each for each in self._marked(closing) if each in self._marks), self.stop)

    def encode(self, layout: Layout, *, exact: bool = False) -> Encoded:
        if len(layout) == 1:  # Guidance reads a sentence by itself, and needs no turns for that.
            return self._plain.encode(layout)
        tokens, owners = list[int](), list[int]()
        for at, piece in enumerate(self._pieces(layout[:-1], is_open=True)):
            owner = int(piece) if at % 2 else FREE
            part = self._marked(piece) if owner == FREE else self.encode_text(layout[owner].text)
            tokens += part
            owners += [owner] * len(part)
        return Encoded(tokens, owners, len(tokens), [0] * len(tokens))

    def encode_text(self, text: str, *, before_mark: bool = False) -> list[int]:
        return self._tokenize(text)

    @cached_property
    def writable(self) -> dict[int, str]:
        """With no token for opening a reasoning block or a tool call."""
        tokens = super().writable.items()
        return {token: text for token, text in tokens if token not in self._marks or text.isspace()}

    def _pieces(self, turns: Layout, is_open: bool) -> list[str]:
        """The template's own text, and between each two pieces of it a turn's number."""
        from jinja2 import TemplateError

        messages = [
            {"role": "user" if turn.given else "assistant", "content": f"\ue000{at}\ue001"}
            for at, turn in enumerate(turns)
        ]
        try:
            text = self._tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=is_open, enable_thinking=False
            )
        except (TemplateError, TypeError, ValueError) as error:
            raise StoryplanError(
                f"The model's chat template fails: {str(error).rstrip('.')}. Use another model."
            ) from error
        # Some templates always open a reasoning block, which would use up the story's words.
        return _SLOT.split(re.sub(r"<think>\s*\Z", "<think>\n\n</think>\n\n", text))

    def _marked(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))
