"""The engine for a CPU: all stories take their next token in one pass of ONNX Runtime."""

from collections.abc import Sequence

import numpy as np

from storyplan.models.engines import Engine, Floats, Row
from storyplan.models.focus import FocusAttention
from storyplan.models.onnx.runtime import Runtime


class OnnxEngine(Engine):
    """A row's `cache` is its slot."""

    def __init__(self, runtime: Runtime, focus: FocusAttention | None) -> None:
        super().__init__()
        self._runtime, self._focus = runtime, focus
        self._aside = runtime.twin()

    def read(self, tokens: Sequence[int], count: int) -> Floats:
        return self._aside.read(tokens, count)

    def _logits(self, rows: Sequence[Row]) -> Floats:
        runtime, seated = self._runtime, self._seated(rows)
        forced = [runtime.extend(row.cache, row.tokens[:-1], row.cached) for row in rows]
        last = runtime.run(
            0, [row.tokens[-1:] for row in seated], [len(row.tokens) for row in seated]
        )
        states = [
            self._last_state(row, [*parts, last[row.cache]])
            for row, parts in zip(rows, forced, strict=True)
        ]
        return runtime.logits(np.stack(states))

    def _seated(self, rows: Sequence[Row]) -> list[Row]:
        """The rows by slot. They fill the first slots, as one pass can skip none."""
        runtime = self._runtime
        free = sorted(set(range(len(rows))) - {row.cache for row in rows})
        for row in rows:
            if row.cache is not None and row.cache >= len(rows):
                source, row.cache = row.cache, free.pop()
                runtime.move(source, row.cache, row.cached)
        new = [row for row in rows if row.cache is None]
        for row in new:
            row.cache = free.pop()
        seated = sorted(rows, key=lambda row: row.cache)
        runtime.reserve([row.cached for row in seated], max(len(row.tokens) for row in rows))
        for row in new:
            row.cached = runtime.open(row.cache, row.tokens)
        return seated

    def _last_state(self, row: Row, parts: list[Floats]) -> Floats:
        states = parts[-1]
        if self._focus and any(row.roles[row.cached :]):
            states = row.focused(self._focus, np.concatenate(parts))
        return np.asarray(states[-1])
