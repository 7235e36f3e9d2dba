"""Running many stories' scripts through their models at once."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import islice

from storyplan.models.base import Request
from storyplan.pipeline import Pipelines
from storyplan.run import Run
from storyplan.segment import Segment

type Steps[T] = Generator[tuple[Run, Request], Segment, T]


def batched[T](stories: Iterable[Steps[T]], pipelines: Pipelines, batch_size: int) -> Iterator[T]:
    """Run up to `batch_size` stories at once, starting the next whenever one is done."""
    queue = enumerate(stories)
    waiting: dict[Request, tuple[Run, int, Steps[T]]] = {}
    done: dict[int, T] = {}

    def advance(index: int, steps: Steps[T], answer: Segment | None) -> None:
        try:
            run, request = next(steps) if answer is None else steps.send(answer)
        except StopIteration as finished:
            done[index] = finished.value
        else:
            waiting[request] = run, index, steps

    turn = 0
    while (starting := list(islice(queue, batch_size - len(waiting)))) or waiting:
        for index, steps in starting:
            advance(index, steps, None)
        runs = {request: run for request, (run, _, _) in waiting.items()}
        for request, answer in _answers(runs, pipelines):
            advance(*waiting.pop(request)[1:], answer)
        while turn in done:
            yield done.pop(turn)
            turn += 1


def _answers(
    asked: Mapping[Request, Run], pipelines: Pipelines
) -> Iterator[tuple[Request, Segment]]:
    for run in dict.fromkeys(asked.values()):
        requests = [request for request, each in asked.items() if each is run]
        yield from pipelines.model(run).generate(requests).items()
