"""Runs one stage's programs within its time limit, and collects what failed."""

import contextlib
import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gpu_check.build import Build

Command = Sequence[str | Path]
KEPT_OUTPUT = 6000  # characters of a failed program's output
MAIN_MODELS = ("idn", "tssn", "signet", "twin-cnn", "osvnet")  # the slowest to compile first


class StageError(Exception):
    """The stage cannot go on. The runner already holds the reason."""


class UnavailableError(Exception):
    """The stage needs something optional that this host lacks."""


@dataclass(frozen=True)
class Ending:
    status: int | None  # None at the stage's time limit
    output: str
    errors: str

    def __str__(self) -> str:
        is_late = self.status is None
        return "stopped at the stage's time limit" if is_late else f"exit status {self.status}"


@dataclass
class Runner:
    build: Build
    scratch: Path
    lanes: int
    deadline: float
    asked_models: Sequence[str]
    hang_seconds: int
    failures: list[dict[str, str]] = field(default_factory=list)
    results: dict[str, Any] = field(default_factory=dict)
    _running: set[int] = field(default_factory=set)

    def fail(self, what: str, output: str = "") -> None:
        if len(output) > KEPT_OUTPUT:
            output = f"{output[: KEPT_OUTPUT // 2]}\n[...]\n{output[-KEPT_OUTPUT // 2 :]}"
        self.failures.append({"what": what, "output": output})

    def run(self, label: str, command: Command, **variables: str) -> str:
        """Returns standard output, or records the failure and raises StageError."""
        ending = self.attempt(command, **variables)
        if ending.status != 0:
            self.fail(f"{label}: {ending}", ending.output + ending.errors)
            raise StageError
        return ending.output

    def attempt(self, command: Command, **variables: str) -> Ending:
        seconds_left = self.deadline - time.monotonic()
        if seconds_left <= 0:
            return Ending(None, "", "it was not started")
        # A group of its own, so that the time limit also ends what compute-sanitizer started.
        process = subprocess.Popen(
            command,
            cwd=self.scratch,
            env={**os.environ, "LD_LIBRARY_PATH": self.build.library_path(), **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        )
        self._running.add(process.pid)
        try:
            output, errors = process.communicate(timeout=seconds_left)
            ending = Ending(process.returncode, output, errors)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            ending = Ending(None, *process.communicate())
        self._running.remove(process.pid)
        return ending

    def paraph(self, *arguments: str) -> Any:
        command: Command = [self.build.folder / "paraph", *arguments, "--json"]
        return json.loads(self.run(f"paraph {arguments[0]}", command))

    def models(self) -> list[str]:
        """The networks that were asked for, or else all, the main ones first."""
        others = (entry["name"] for entry in self.paraph("models")["models"])
        return list(dict.fromkeys(self.asked_models or (*MAIN_MODELS, *others)))

    def side_by_side(self, jobs: Sequence[Callable[[], object]]) -> None:
        """A job that fails does not stop the others."""
        with ThreadPoolExecutor(self.lanes) as pool:
            try:
                for future in [pool.submit(job) for job in jobs]:
                    if not isinstance(future.exception(), StageError):
                        future.result()
            except KeyboardInterrupt:
                self.stop()
                raise

    def stop(self) -> None:
        self.deadline = 0
        for group in list(self._running):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
