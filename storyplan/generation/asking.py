"""One story's requests to its language models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from storyplan.chain import Chain
from storyplan.chat.answers import Refusal
from storyplan.component import blaming
from storyplan.decomposition import Plan
from storyplan.errors import StoryplanError, log
from storyplan.generation.batching import Steps
from storyplan.generation.guiding import paragraph_targets, story_targets
from storyplan.generation.words import Words, plan_range
from storyplan.models.base import Request, Sampling
from storyplan.placeholders import mend_generated
from storyplan.run import Run
from storyplan.segment import End, Segment
from storyplan.sentences import ends_on_sentence
from storyplan.targets import Target

#: Is shown each segment as it grows: its text only ever gains at the end.
Listener = Callable[[Segment], None]


class Refused(StoryplanError):
    """A model gave up on this story, and may still write others."""


@dataclass(eq=False)
class Asker:
    chain: Chain
    story_id: str
    #: The layout so far, which each request goes on from.
    context: list[Segment]
    sampling: Sampling
    seed: str
    listener: Listener | None

    def plan(
        self, planner: Run, plan: Plan, blank: Segment, words: Words | None, redraws: int
    ) -> Steps[str]:
        request = self._request(blank, *plan_range(plan, words))
        seed = request.seed + "/again" * redraws
        answer = yield from _answer(planner, replace(request, one_line=plan.one_line, seed=seed))
        with blaming(plan, self.story_id):
            return plan.repair(answer.text)

    def prose(
        self,
        realizer: Run,
        paragraph: int | None,
        words: Words,
        targets: Sequence[Target],
        *,
        one_line: bool = False,
    ) -> Steps[Segment]:
        blank = Segment(self.chain.text_level, prose=True, paragraph=paragraph)
        request = self._request(blank, max(words.least, 1), words.most)
        request = replace(request, one_line=one_line, targets=targets)
        if self.listener:
            request = replace(request, on_text=lambda text: self.show(replace(blank, text=text)))
        answer = yield from _answer(realizer, request)
        self.show(answer)
        if answer.end is End.CUT and not ends_on_sentence(answer.text):
            log.warning("No sentence ended within %d words, so the text was cut there.", words.most)
        return replace(answer, text=mend_generated(answer.text)) if self.chain.entity else answer

    def targets(self, paragraph: int | None = None, total: int | None = None) -> list[Target]:
        """What the plans ask of the story, or of one of `total` paragraphs."""
        if not self.sampling.guidance:
            return []
        if paragraph is None:
            return story_targets(self.chain, self.context, self.story_id)
        return paragraph_targets(self.chain, self.context, self.story_id, paragraph, total)

    def show(self, segment: Segment) -> None:
        if self.listener and (segment.text or not segment.prose):
            self.listener(segment)

    def _request(self, blank: Segment, least: int, most: int) -> Request:
        # A stream for each segment: stopping after a level and going on gives the same story.
        seed = f"{self.seed}/{blank.level}/{blank.paragraph}"
        sampling = self.sampling if blank.prose else self.sampling.for_plans()
        return Request(self, tuple(self.context), blank, sampling, seed, most, least)


def _answer(run: Run, request: Request) -> Steps[Segment]:
    answer = yield run, request
    if isinstance(answer, Refusal):
        raise Refused(answer.reason)
    return answer
