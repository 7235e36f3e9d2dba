"""What a chat model says around its answer. When in doubt, a line belongs to the story."""

import re

from storyplan.corpus.clean import clean
from storyplan.sentences import without_bullet

_TAG = "(?:think|thinking|thought|reasoning)"
# A template may open the block itself, and a reply that was cut off never closes it.
_REASONING = re.compile(
    rf"\A\s*<({_TAG})>.*?</\1>"
    r"|\A.*?(?:</think>|\[/THINK\]|<\|channel\|>final<\|message\|>)"
    rf"|\A\s*(?:<{_TAG}>|\[THINK\]|<\|channel\|>analysis).*",
    re.DOTALL | re.IGNORECASE,
)
_FENCED = re.compile(r"^```[\w-]*\n(.*?)(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_ASSENT = r"(?:sure|certainly|of course|okay|ok|absolutely|understood)"
_WORK = (
    r"(?:story|tale|paragraph|plan|line|phrases|keywords?|summary|events?|frames|outline|version"
    r"|draft|attempt)"
)
_OPENING = re.compile(
    rf"""\A(?:
        (?:{_ASSENT}\b[^\n:]{{0,60}}?)?
        (?:here(?:['’]s|\ is|\ are)|below\ is)\ [^\n:]{{0,60}}?\b{_WORK}\b[^\n:]{{0,200}}:
      | {_ASSENT}[!,.]\ here\b[^\n]{{0,200}}(?::|(?=\n))
      | {_ASSENT}!(?=\n)
      | (?:\#{{1,6}}\ |[*_]*title[*_]*:)[^\n]*(?=\n)
      | \*\*[^\n*]{{0,80}}[^\n*.!?]\*\*(?=\ *\n)
      | [-*_]{{3,}}(?=\n)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSING = re.compile(
    rf"""\n[ *_(\[]*(?:
        (?:i\ hope|hope)\ (?:this\ helps|you\ (?:enjoy|like))[^\n]*
      | (?:i\ hope\ this|would\ you\ like|do\ you\ want\ me|feel\ free)\b
        [^\n]*\b(?:{_WORK}|continue|adjust\w*|revis\w+|expand)\b[^\n]*
      | let\ me\ know\ (?:if|what|whether)\ you[^\n]*
      | (?:word\ count\W*\d+|\d+\ words)[^\n\w]*(?:words\W*)?
      | [-*_]{{3,}}
    )\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_REFUSAL = re.compile(
    r"(?:(?:I['’]m sorry|I apologi[sz]e|Sorry),? (?:but )?)?I(?: can['’]?t| cannot|['’]m unable to)"
    r" (?:assist|help|comply) with (?:that|this)[^\n]{0,200}"
)
_THE_END = re.compile(r"(?:\A|\n|(?<=[.!?\"”]) )[ *_\[(]*(?:The [Ee]nd|THE END)[.!*_\])]*\Z")


def answer_in(reply: str, level: str) -> str:
    """The reply less its reasoning, greeting, title, label and offers of more. A refusal is ""."""
    text = _REASONING.sub("", clean(reply), count=1).strip()
    if fenced := _FENCED.search(text):
        outside = _without_chatter(f"{text[: fenced.start()]}\n.\n{text[fenced.end() :]}", level)
        # A story may hold a block of its own.
        text = fenced[1] if outside == "." or len(outside) < len(fenced[1]) else text
    text = _without_chatter(text, level)
    return "" if _REFUSAL.fullmatch(text) else text


def without_markup(plan: str) -> str:
    lines = (without_bullet(line.replace("**", "")).strip("`") for line in plan.splitlines())
    return "\n".join(filter(None, lines))


def without_ending(prose: str) -> tuple[str, bool]:
    """The text less a last "The end.", and whether it had one."""
    text, found = _THE_END.subn("", prose)
    # A model that was kept from stopping goes on after it.
    return re.sub(r"\n+The end\.(?=\s)", "", text).rstrip(), bool(found)


def _without_chatter(text: str, level: str) -> str:
    names = rf'"?{re.escape(level)}s?"?(?: plan| \d+)?|plan|paragraph \d+'
    label = re.compile(rf"\A[*_]*(?:{names})[*_]*:[*_]*", re.IGNORECASE)
    before = None
    while text != before:
        before = text
        for chatter in (_OPENING, label, _CLOSING):
            text = chatter.sub("", text.strip()).strip()
    return text
