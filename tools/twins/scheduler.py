"""Workers compile side by side, and take turns on the device.

While one is timed, all others are stopped, so it has the device and the host to itself. While
cuDNN searches for one, those that are autotuning are stopped.
"""

import select
import time
from typing import Any

from results import Results, Row, report_progress
from setups import TASKS, is_autotuned
from worker import Worker

LONGEST_TURN_ON_GPU = 60  # seconds; a hang in a turn holds up everyone


def share_out(rows: list[Row], device: str) -> list[list[Row]]:
    """The rows of each worker, those that give a result soonest first.

    On a GPU, set-ups share a process and so cuDNN's search, but autotuning is slow and gets its
    own. On a CPU each has a process, whose peak memory is then its own: inference goes first,
    and training needs more.
    """
    shares: dict[object, list[Row]] = {}
    for row in sorted(rows, key=lambda row: (is_autotuned(row.setup), TASKS.index(row.task))):
        kind = (is_autotuned(row.setup), row.task) if device == "cuda" else row.setup
        shares.setdefault((row.model, row.precision, row.simd, kind), []).append(row)
    return list(shares.values())


class Scheduler:
    def __init__(self, results: Results, rows: list[Row], jobs: int) -> None:
        self.results = results
        self.jobs = jobs
        self.waiting = share_out(rows, results.device)
        self.workers: list[Worker] = []

    def run(self, deadline: float) -> None:
        """Until all is done, or time.monotonic() is `deadline`."""
        try:
            while (self.waiting or self.workers) and (left := deadline - time.monotonic()) > 0:
                turn = self._begin_stages()
                busy = [worker for worker in self.workers if worker.busy_since is not None]
                ended = select.select(busy, [], [], min(left, 1))[0]
                for worker in ended:
                    self._end_stage(worker, worker.answer())
                if turn and turn not in ended and self._hangs(turn):
                    self._end_stage(turn, {"error": f"hung in {turn.stage.name}"})
        finally:
            for worker in self.workers:
                worker.kill()
            for worker in self.workers:
                worker.wait()

    def _begin_stages(self) -> Worker | None:
        """Returns the worker whose turn it is."""
        in_line = [worker for worker in self.workers if worker.stage.takes_turn]
        turn = min(in_line, key=lambda worker: worker.busy_since is None, default=None)
        if not (turn and turn.stage.name == "measure"):
            while self.waiting and len(self.workers) < self.jobs:
                self.workers.append(Worker(self.waiting.pop(0), self.results.device))
        for worker in self.workers:
            worker.pause(
                bool(turn and turn is not worker and turn.stage.is_disturbed_by(worker.stage))
            )
        for worker in self.workers:
            if worker.busy_since is None and (worker is turn or not worker.stage.takes_turn):
                worker.begin()
                for row in [worker.stage.row] if worker.stage.row else worker.rows:
                    row.unfinished = f"in {worker.stage.name}"
        return turn

    def _hangs(self, turn: Worker) -> bool:
        assert turn.busy_since is not None
        seconds = time.monotonic() - turn.busy_since
        return self.results.device == "cuda" and seconds > LONGEST_TURN_ON_GPU

    def _end_stage(self, worker: Worker, answer: dict[str, Any]) -> None:
        assert worker.busy_since is not None
        stage, first = worker.stages.pop(0), worker.rows[0]
        outcome = f"{time.monotonic() - worker.busy_since:.1f} s"
        worker.busy_since = None
        if error := answer.get("error"):
            outcome = error
            for row in [stage.row] if stage.row else worker.rows:
                row.fail(error)
            # After a CUDA error a process is of no use, so the other rows get a new one.
            if rest := [row for row in worker.rows if row.unfinished]:
                self.waiting.insert(0, rest)
        elif stage.name == "start":
            self.results.about.update(answer["result"])
        elif stage.name == "measure" and stage.row:
            stage.row.record(*answer["result"])
            outcome += f", {answer['result'][0] * 1e3:.3f} ms a step"
        what = f"{stage.name} {stage.row.setup} {stage.row.problem}" if stage.row else stage.name
        report_progress(f"PyTorch {first.model} {first.precision} {what}: {outcome}")
        if error or not worker.stages:
            worker.kill()
            worker.wait()
            self.workers.remove(worker)
        self.results.save()
