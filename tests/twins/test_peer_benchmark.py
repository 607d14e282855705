"""The peer benchmark's bookkeeping. Nothing here is timed."""

import time

from peer_benchmark import Row, add_ratios, table_of
from setups import Setup, Timing
from worker import Worker


def timed(engine: str, precision: str, seconds: float) -> Row:
    row = Row(engine, precision, "some set-up")
    row.record(Timing(seconds, peak_bytes=1), images=16)
    return row


def test_ratios_are_against_the_fastest_pytorch() -> None:
    rows = [
        timed("Paraph", "bf16", 1),
        timed("PyTorch", "bf16", 8),
        timed("PyTorch", "bf16", 4),
        timed("PyTorch", "fp16", 2),
        Row("PyTorch", "bf16", "another", error="out of memory"),
    ]
    add_ratios(rows, "cpu")
    assert [row.ratio for row in rows] == [4, 0.5, 1, 1, None]
    add_ratios(rows, "cuda")
    assert [row.ratio for row in rows] == [2, 0.25, 0.5, 1, None]
    assert table_of(rows).endswith("failed: out of memory")


def test_a_worker_runs_a_step_and_reports_a_failure() -> None:
    worker = Worker(Setup("bf16"), "cpu", images=2)
    deadline = time.monotonic() + 300
    try:
        worker.begin("compile_step")
        assert "torch" in worker.call("describe", deadline)
        assert worker.call("no_such_stage", deadline) is None
        assert "no_such_stage" in str(worker.error)
    finally:
        worker.stop()


def test_a_worker_is_stopped_at_its_deadline() -> None:
    worker = Worker(Setup("f32"), "cpu", images=2)
    assert worker.call("measure", deadline=0) is None
    assert worker.error == "ran out of time in measure"
