"""A chat model as a language model: ask, check the reply, and ask again."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace

from storyplan.chain import Chain
from storyplan.chat.answers import Answer, Refusal, read_reply
from storyplan.chat.example import without_borrowed_names, worked_example
from storyplan.chat.transport import ChatModel, Message, Question, Reply
from storyplan.chat.wording import conversations, correction
from storyplan.errors import log
from storyplan.models.base import LanguageModel, Request
from storyplan.registry import Plugins
from storyplan.segment import Layout, Segment
from storyplan.sentences import count_words

Exchange = Generator[Question, Reply, Segment]

TRIES = 3
#: Plans are full of marks, and a greeting takes tokens too.
_TOKENS_PER_WORD, _TOKENS_FOR_CHATTER = 3, 100
_TOKENS_FOR_REASONING = 8192


class Instructed(LanguageModel):
    def __init__(self, chat: ChatModel, name: str, plugins: Plugins) -> None:
        self._chat, self._name, self._plugins = chat, name, plugins
        self.revision = chat.revision
        self._chains: dict[str, tuple[Chain, Layout]] = {}
        self._open: dict[Request, tuple[Exchange, Question]] = {}
        #: Raised for good once a reply is cut off, since reasoning counts against the limit.
        self._spare_tokens = _TOKENS_FOR_CHATTER

    def generate(self, requests: Sequence[Request]) -> Mapping[Request, Segment]:
        self._open = {each: self._open.get(each) or self._start(each) for each in requests}
        finished: dict[Request, Segment] = {}
        while not finished:
            replies = self._chat.reply([question for _, question in self._open.values()])
            for request, (exchange, question) in self._open.items():
                if question in replies:
                    try:
                        self._open[request] = exchange, exchange.send(replies[question])
                    except StopIteration as done:
                        finished[request] = done.value
        return finished

    def _start(self, request: Request) -> tuple[Exchange, Question]:
        if (stages := request.context[0].text) not in self._chains:
            chain = Chain.parse(stages, self._plugins)
            self._chains[stages] = chain, worked_example(chain, self._plugins)
        exchange = self._exchange(request, *self._chains[stages])
        return exchange, next(exchange)

    def _exchange(self, request: Request, chain: Chain, example: Layout) -> Exchange:
        if not request.blank.prose:
            request = replace(request, sampling=request.sampling.for_instructed_plans())
        shorter = conversations(chain, example, request, is_guided=self._chat.guides)
        messages, mending, answers = next(shorter), list[Message](), list[Answer]()
        while len(answers) < TRIES:
            spare = self._spare_tokens
            seeded = replace(request, seed=f"{request.seed}/{len(answers)}")
            tokens = _TOKENS_PER_WORD * request.max_words + spare
            reply = yield Question([*messages, *mending], seeded, tokens)
            if reply.end == "refused":
                return _refusal(request, f"{self._name} refused to write this. Try another prompt.")
            if reply.end == "overflow":
                messages, mending = messages if mending else next(shorter, []), []
                if not messages:
                    return _refusal(
                        request,
                        f"The prompt and the plans don't fit in the context of {self._name}. "
                        "Shorten them, or give the model a longer context.",
                    )
                continue
            reply = reply._replace(text=without_borrowed_names(reply.text, example, request))
            answers.append(answer := read_reply(reply, request, chain))
            if not answer.fault:
                return answer.segment
            mending = []
            if answer.lacks_room and spare == _TOKENS_FOR_REASONING:
                messages = next(shorter, messages)
            elif answer.lacks_room:
                self._spare_tokens = _TOKENS_FOR_REASONING
            # Told of a faulty plan, a small model discusses it, so that is the last resort.
            elif answer.said and (request.blank.prose or len(answers) == TRIES - 1):
                mending = correction(request, answer.said, answer.fault)
        return self._best(request, answers)

    def _best(self, request: Request, answers: Sequence[Answer]) -> Segment:
        """The first answer that is long enough, or else the longest."""
        least = max(request.min_words, 1)
        best = max(answers, key=lambda each: min(count_words(each.segment.text), least))
        failure = f"{self._name} wrote no proper {request.blank.level} in {TRIES} tries"
        if not best.segment.text:
            return _refusal(request, f"{failure}. {best.fault} Try another prompt, seed or model.")
        log.warning("%s, so the nearest is kept. %s", failure, best.fault)
        return best.segment


def _refusal(request: Request, reason: str) -> Refusal:
    return Refusal(request.blank.level, reason=reason)
