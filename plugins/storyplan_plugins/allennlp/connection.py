"""One worker for the life of this process, which answers each line of JSON with one line."""

import atexit
import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired
from tempfile import TemporaryFile
from threading import Lock
from typing import Any

from storyplan import StoryplanError
from storyplan_plugins.legacy import COMMAND, VARIABLE, interpreter

_SCRIPT = Path(__file__).with_name("worker.py")
_turn = Lock()


def ask(request: Mapping[str, object]) -> Any:
    with _turn:
        reply = _worker(interpreter()).exchange(request)
    if "error" in reply:
        raise StoryplanError(reply["error"])
    return reply["answer"]


class _Worker:
    def __init__(self, python: Path) -> None:
        self._python = python
        self._process: Popen[bytes] | None = None
        atexit.register(self._stop)

    def exchange(self, request: Mapping[str, object]) -> Any:
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())
        except BaseException as error:
            # After Ctrl-C too: a late reply would be taken for the next request's.
            try:
                if isinstance(error, OSError | ValueError):
                    raise StoryplanError(self._cause_of_death(process)) from error
                raise
            finally:
                self._stop()

    def _start(self) -> Popen[bytes]:
        self._log = TemporaryFile()  # noqa: SIM115
        # -I keeps this environment's PYTHONPATH out of that one.
        return Popen([self._python, "-I", _SCRIPT], stdin=PIPE, stdout=PIPE, stderr=self._log)

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), self._log, process:
                process.terminate()

    def _cause_of_death(self, process: Popen[bytes]) -> str:
        with suppress(TimeoutExpired):
            process.wait(5)
        if (status := process.returncode or 0) < 0:
            return (
                f"The AllenNLP worker was killed by signal {-status}, perhaps for want of memory. "
                "Repeat the command, with fewer --workers or a lower allennlp.passage_tokens."
            )
        self._log.seek(0)
        last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")
        return (
            f"The AllenNLP worker stopped: {last or 'it gave no answer'}. Is {self._python} the "
            f"legacy environment? Build that with `{COMMAND}`, and check {VARIABLE}."
        )


_worker = cache(_Worker)
