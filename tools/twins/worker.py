"""PyTorch in a process of its own, so that a crash or a hang costs no other set-up."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from results import Row
from setups import SETUPS, SIMD_VARIABLES, is_autotuned

# Without these, PyTorch loses half its speed on a CPU to page faults.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "17000000000"}
PROGRAM = [sys.executable, str(Path(__file__).with_name("stages.py"))]


def own_cache_for(simd: str) -> dict[str, str]:
    """PyTorch would take the graphs that it compiled for another instruction set, and crash."""
    if simd == "best":
        return {}
    shared = os.environ.get("TORCHINDUCTOR_CACHE_DIR", Path.home() / ".cache/torchinductor")
    return {"TORCHINDUCTOR_CACHE_DIR": str(Path(shared, simd))}


@dataclass(frozen=True)
class Stage:
    """A method of stages.Stages, for one row or for all of a worker's."""

    name: str
    row: Row | None = None

    @property
    def takes_turn(self) -> bool:
        """Whether it keeps the device busy, so that only one such stage may run at a time."""
        if self.name == "prepare" and self.row:
            return SETUPS[self.row.setup].compile_mode is None
        return self.name != "start"

    def is_disturbed_by(self, other: "Stage") -> bool:
        if self.name == "search":
            return bool(other.name == "prepare" and other.row and is_autotuned(other.row.setup))
        return self.name == "measure"


class Worker:
    """Takes rows of one network and precision through their stages."""

    def __init__(self, rows: list[Row], device: str) -> None:
        first = rows[0]
        self.rows = rows
        self.stages = [Stage("start"), *([Stage("search")] if device == "cuda" else [])]
        self.stages += [Stage(name, row) for row in rows for name in ("prepare", "measure")]
        self.busy_since: float | None = None
        self._is_paused = False
        arguments = [first.model, first.precision, device, str(first.images), first.simd]
        variables = SIMD_VARIABLES[first.simd] | (KEEP_FREED_MEMORY if device == "cpu" else {})
        variables |= own_cache_for(first.simd)
        self._process = subprocess.Popen(
            [*PROGRAM, *arguments, *([first.scans] if first.scans else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=os.environ | variables,
            preexec_fn=os.setpgrp,  # so that a signal reaches its compilers too
        )

    @property
    def stage(self) -> Stage:
        return self.stages[0]

    def fileno(self) -> int:
        """Readable once the stage has ended."""
        assert self._process.stdout
        return self._process.stdout.fileno()

    def begin(self) -> None:
        assert self._process.stdin
        self.busy_since = time.monotonic()
        row = self.stage.row or self.rows[0]
        line = f"{self.stage.name} {row.setup} {row.task}\n"
        with suppress(BrokenPipeError):  # `answer` reports it
            self._process.stdin.write(line.encode())

    def answer(self) -> dict[str, Any]:
        """Holds a "result" or an "error"."""
        assert self._process.stdout
        line = self._process.stdout.readline()
        return json.loads(line) if line else {"error": f"crashed in {self.stage.name}"}

    def pause(self, is_paused: bool) -> None:
        if is_paused != self._is_paused:
            self._signal(signal.SIGSTOP if is_paused else signal.SIGCONT)
        self._is_paused = is_paused

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def wait(self) -> None:
        self._process.wait()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)
