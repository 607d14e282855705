"""One set-up in a process of its own, so that a crash or a hang costs no other."""

import multiprocessing
import os
import sys
import time
import traceback
from multiprocessing.connection import Connection, wait
from typing import Any

from setups import Setup


def _serve(pipe: Connection, setup: Setup, device: str, images: int) -> None:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # standard output is for the results
    try:
        from twin_step import TwinStep  # takes seconds, which the parent need not spend

        step = TwinStep(setup, device, images)
        while True:
            pipe.send((getattr(step, pipe.recv())(), None))
    except Exception as error:
        traceback.print_exc()
        pipe.send((None, " ".join(f"{type(error).__name__}: {error}".split())[:200]))


class Worker:
    """Calls a TwinStep's methods by name. After a failure it does nothing, and `error` says why."""

    def __init__(self, setup: Setup, device: str, images: int) -> None:
        self.setup = setup
        self.error: str | None = None
        self._pending: list[str] = []
        context = multiprocessing.get_context("spawn")
        self._pipe, self._far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(self._far_end, setup, device, images))
        self._process.start()

    def begin(self, stage: str) -> None:
        if self.error is None:
            self._pending.append(stage)
            self._pipe.send(stage)

    def finish(self, deadline: float) -> Any:
        """Waits, until time.monotonic() is `deadline`, for all that was begun. The last result."""
        result = None
        while self._pending and self.error is None:
            stage = self._pending.pop(0)
            left = max(0, deadline - time.monotonic())
            ended = wait([self._pipe, self._process.sentinel], left)
            if self._pipe.poll():
                result, self.error = self._pipe.recv()
            else:
                self.error = f"{'crashed' if ended else 'ran out of time'} in {stage}"
        if self.error is None:
            return result
        self.stop()
        return None

    def call(self, stage: str, deadline: float) -> Any:
        self.begin(stage)
        return self.finish(deadline)

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
