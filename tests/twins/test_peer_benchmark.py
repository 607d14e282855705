"""The peer benchmark's bookkeeping and scheduling. No test depends on how fast anything is."""

import json
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest

import worker
from results import Results, Row
from scheduler import Scheduler
from setups import SCAN_NETWORKS, SETUPS
from support import BUILDS, ROOT

# Stands in for stages.py. It notes when each stage begins and ends, and misbehaves by name.
STAND_IN = """
import json, sys, time
log, model = open(sys.argv[1], "a", buffering=1), sys.argv[2]
for line in sys.stdin:
    stage, setup = [*line.split(), ""][:2]
    print("begin", stage, file=log)
    time.sleep(1000 if (model, setup) == ("slow", "autotune") else 0.01)
    print("end", stage, file=log)
    if (model, stage, setup) == ("crashing", "prepare", "eager"):
        sys.exit(1)
    answer = {"result": {} if stage == "start" else [1e-3, 1]}
    print(json.dumps({"error": "no"} if model == "failing" else answer), flush=True)
"""


def timed(engine: str, precision: str, seconds: float, model: str = "one", **problem: Any) -> Row:
    row = Row(model, 16, engine, precision, "fused" if engine == "Paraph" else "eager", **problem)
    row.record(seconds, peak_bytes=1 if engine == "Paraph" else round(1000 / seconds))
    return row


@pytest.mark.parametrize(
    ("device", "ratios"), [("cpu", [4, 0.5, 1, 1, 1, None]), ("cuda", [2, 0.25, 0.5, 1, 1, None])]
)
def test_ratios_are_against_the_fastest_pytorch(device: str, ratios: list[float]) -> None:
    rows = [
        timed("Paraph", "bf16", 1),
        timed("PyTorch", "bf16", 8),
        timed("PyTorch", "bf16", 4),
        timed("PyTorch", "fp16", 2),
        timed("PyTorch", "bf16", 0.1, model="another"),
        Row("another", 16, "PyTorch", "bf16", "eager", error="out of memory"),
    ]
    results = Results(device, rows)
    results.save()
    assert [row.ratio for row in rows] == ratios
    assert "failed: out of memory" in results.table()


def test_the_overview_compares_like_with_like() -> None:
    rows = [timed("Paraph", "f32", 1, model) for model in [*SCAN_NETWORKS, "osvnet"]]
    rows += [timed("Paraph", "f32", 1, "idn", task="inference")]
    for model, seconds in zip([*SCAN_NETWORKS, "osvnet"], [1, 2, 2, 4, 100], strict=True):
        rows += [timed("PyTorch", "f32", seconds, model), timed("PyTorch", "f32", 200, model)]
        rows += [timed("PyTorch", "f32", 0.5, model, task="inference")]
        rows += [timed("PyTorch", "f32", 0.1, model, simd="avx2")]
    results = Results("cpu", rows)
    results.save()
    speed = results.overview("ratio")
    assert speed["training, f32"]["scan mean"] == pytest.approx(2)
    assert speed["inference, f32"] == {"idn": 0.5}
    assert results.overview("memory_share")["training, f32"]["tssn"] == 1 / 5


def schedule(folder: Path, models: list[str], seconds: float) -> list[Row]:
    rows = [Row(model, 2, "PyTorch", "bf16", setup) for model in models for setup in SETUPS]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(worker, "PROGRAM", [sys.executable, "-c", STAND_IN, str(folder / "log")])
        Scheduler(Results("cuda", rows), rows, jobs=3).run(time.monotonic() + seconds)
    return rows


def test_nothing_else_runs_while_a_worker_is_timed(folder: Path) -> None:
    rows = schedule(folder, ["one", "two", "three"], seconds=300)
    assert all(row.seconds for row in rows)
    events = (folder / "log").read_text().splitlines()
    after_begin = [second for first, second in pairwise(events) if first == "begin measure"]
    assert after_begin == ["end measure"] * len(rows)


def test_a_failure_costs_no_other_setup(folder: Path) -> None:
    rows = schedule(folder, ["crashing", "failing"], seconds=300)
    errors = {(row.model, row.setup): row.error for row in rows if not row.seconds}
    assert errors.pop(("crashing", "eager")) == "crashed in prepare"
    assert errors == {("failing", setup): "no" for setup in SETUPS}


def test_the_deadline_ends_the_run(folder: Path) -> None:
    rows = schedule(folder, ["slow"], seconds=1)
    assert rows[-1].figures().startswith("unfinished")


def test_a_whole_run(folder: Path) -> None:
    command = [sys.executable, ROOT / "tools/twins/peer_benchmark.py", "--model", "osvnet"]
    command += ["--precision", "bf16", "--setup", "fused", "eager", "--threads", "1"]
    command += ["--step-bench", BUILDS["cpu"] / "step_bench"]
    command += ["--json", folder / "json", "--table", folder / "table"]
    table = subprocess.check_output(list(map(str, command)), text=True)
    assert table == (folder / "table").read_text()
    report = json.loads((folder / "json").read_text())
    for task in ("training", "inference"):
        ours, theirs = (row for row in report["results"] if row["task"] == task)
        assert (ours["engine"], ours["images"], theirs["ratio"]) == ("Paraph", 72, 1)
        assert report["speed"][f"{task}, bf16"] == {"osvnet": theirs["seconds"] / ours["seconds"]}


def test_real_scans_with_avx2(folder: Path) -> None:
    if "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this CPU has no AVX2")
    synth = [BUILDS["cpu"] / "paraph", "synth", "--out", folder / "data", "--writers", "1"]
    subprocess.check_call(list(map(str, synth)))
    command = [sys.executable, ROOT / "tools/twins/peer_benchmark.py", "--model", "twin-cnn"]
    command += ["--task", "inference", "--setup", "fused", "eager", "--threads", "1"]
    command += ["--step-bench", BUILDS["cpu"] / "step_bench", "--images", "12"]
    command += ["--simd", "avx2", "--data", folder / "data", "--json", folder / "json"]
    subprocess.check_call(list(map(str, command)))
    report = json.loads((folder / "json").read_text())
    assert report["samples"].startswith("scans of")
    assert list(report["speed"]) == ["inference with AVX2, f32"]


def test_a_lesser_instruction_set_has_its_own_cache(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", "/kept")
    assert worker.own_cache_for("best") == {}
    assert worker.own_cache_for("avx2") == {"TORCHINDUCTOR_CACHE_DIR": "/kept/avx2"}
