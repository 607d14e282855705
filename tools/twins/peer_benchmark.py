#!/usr/bin/env python3
"""Times a training step of twin-cnn in Paraph and in PyTorch, in one run on one device.

A ratio is the time of PyTorch's fastest set-up over that row's time. On a CPU each precision is
compared with itself; on a GPU, PyTorch gets the better of bf16 and fp16. Exits with 1 if a set-up
failed, since the fastest may then be missing. TORCHINDUCTOR_CACHE_DIR keeps compiled kernels.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from setups import REPETITIONS, Setup, Timing, setups_for
from worker import Worker

# Without these, PyTorch loses half its speed on a CPU to page faults.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "17000000000"}
START = time.monotonic()


@dataclass
class Row:
    engine: str
    precision: str
    setup: str
    error: str | None = None
    seconds: float | None = None
    images_per_second: float | None = None
    peak_bytes: int | None = None
    ratio: float | None = None

    def record(self, timing: Timing, images: int) -> None:
        self.seconds = timing.seconds
        self.images_per_second = images / timing.seconds
        self.peak_bytes = timing.peak_bytes


def report_progress(text: str) -> None:
    print(f"[{time.monotonic() - START:4.0f} s] {text}", file=sys.stderr, flush=True)


def time_paraph(options: argparse.Namespace, precision: str, fused: bool) -> Row:
    row = Row("Paraph", precision, "fused" if fused else "unfused")
    name = f"{options.device}/{precision}/{'' if fused else 'unfused/'}twin-cnn/{options.images}/"
    report_progress(f"timing Paraph {precision} {row.setup}")
    command = ["timeout", str(options.time_limit), str(options.step_bench)]
    command += [f"--benchmark_filter=^{name}", f"--benchmark_repetitions={REPETITIONS}"]
    command += ["--benchmark_format=json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        row.error = f"step_bench ended with status {os.waitstatus_to_exitcode(status)}"
    elif not output:
        row.error = f"step_bench has no benchmark {name}"
    else:
        runs = [run for run in json.loads(output)["benchmarks"] if run["run_type"] == "iteration"]
        speed = statistics.median(run["images_per_second"] for run in runs)
        peak = runs[-1]["device_bytes"] if options.device == "cuda" else usage.ru_maxrss * 1024
        row.record(Timing(options.images / speed, int(peak)), options.images)
    return row


def prepare_on_gpu(workers: list[Worker], deadline: float) -> None:
    """Compiles side by side. One worker a precision autotunes, and the others reuse its cache."""
    tuners: dict[str, Worker] = {}
    followers = []
    for worker in workers:
        worker.call("search_convolutions", deadline)
        worker.begin("compile_update")
        setup = worker.setup
        if setup.is_autotuned and tuners.setdefault(setup.precision, worker) is not worker:
            followers.append(worker)
        else:
            worker.begin("compile_step")
    report_progress("cuDNN has chosen its algorithms")
    for precision, tuner in tuners.items():
        tuner.finish(deadline)
        report_progress(f"autotuning {precision}: {tuner.error or 'done'}")
        for worker in followers:
            if worker.setup.precision == precision:
                worker.begin("compile_step")
    for worker in workers:
        worker.finish(deadline)


def time_pytorch(
    options: argparse.Namespace, setups: list[Setup], about: dict[str, str]
) -> list[Row]:
    """Starts all of `setups` together, and times them one at a time while the others sleep."""
    rows = []
    with ExitStack() as stack:
        workers = []
        for setup in setups:
            workers.append(Worker(setup, options.device, options.images))
            stack.callback(workers[-1].stop)
        if options.device == "cuda":
            prepare_on_gpu(workers, time.monotonic() + options.time_limit)
        for worker in workers:
            row = Row("PyTorch", worker.setup.precision, worker.setup.name)
            report_progress(f"timing PyTorch {row.precision} {row.setup}")
            deadline = time.monotonic() + options.time_limit
            about.update(worker.call("describe", deadline) or {})
            if timing := worker.call("measure", deadline):
                row.record(timing, options.images)
            row.error = worker.error
            rows.append(row)
            worker.stop()
    return rows


def add_ratios(rows: list[Row], device: str) -> None:
    for row in rows:
        rivals = [
            rival.seconds
            for rival in rows
            if rival.engine == "PyTorch" and rival.seconds
            if device == "cuda" or rival.precision == row.precision
        ]
        if rivals and row.seconds:
            row.ratio = min(rivals) / row.seconds


def table_of(rows: list[Row]) -> str:
    width = max(len(row.setup) for row in rows)
    lines = [f"{'':14}{'set-up':{width}}  ms a step   images/s  peak MB  ratio"]
    for row in rows:
        line = f"{row.engine:8}{row.precision:6}{row.setup:{width}}  "
        if row.seconds and row.peak_bytes is not None:
            line += f"{row.seconds * 1e3:9.3f}{row.images_per_second:11.0f}"
            line += f"{row.peak_bytes / 1e6:9.0f}" + (f"{row.ratio:7.2f}" if row.ratio else "")
        else:
            line += f"failed: {row.error}"
        lines.append(line)
    return "\n".join(lines)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--images", type=int, choices=[12, 256], default=256, help="a step (default 256)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all cores")
    add("--compile", action=argparse.BooleanOptionalAction, help="default: only on a GPU")
    add("--time-limit", type=int, default=300, metavar="SECONDS", help="to compile, and to time")
    add("--json", type=Path, metavar="FILE", help="also write the results there")
    root = Path(__file__).resolve().parents[2]
    add("--step-bench", type=Path, default=root / "build/release/step_bench", metavar="FILE")
    options = parser.parse_args()
    options.step_bench = options.step_bench.absolute()
    if not options.step_bench.is_file():
        parser.error(f"{options.step_bench}: not found; build it, or name it with --step-bench")
    if min(options.threads, options.time_limit) < 1:
        parser.error("--threads and --time-limit must be at least 1")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"{options.json}: its folder does not exist")
    if options.compile is None:
        options.compile = options.device == "cuda"
    return options


def main() -> int:
    options = parse_options()
    on_gpu = options.device == "cuda"
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(options.threads)
    precisions = ["bf16"] if on_gpu else ["bf16", "f32"]
    rows = [time_paraph(options, one, fused) for one in precisions for fused in (True, False)]

    os.environ.update(KEEP_FREED_MEMORY)
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    about = {"device": options.device, "cpu": cpu[1] if cpu else "unknown"}
    setups = setups_for(options.device, ["bf16", "fp16"] if on_gpu else precisions, options.compile)
    for together in [setups] if on_gpu else [[setup] for setup in setups]:
        rows += time_pytorch(options, together, about)

    add_ratios(rows, options.device)
    rows.sort(key=lambda row: ("" if on_gpu else row.precision, row.seconds or float("inf")))
    print(f"twin-cnn, {options.images} images a step;", ", ".join(map(" ".join, about.items())))
    print(table_of(rows))
    if options.json:
        results = {"images_per_step": options.images, "results": [asdict(row) for row in rows]}
        options.json.write_text(json.dumps({**about, **results}, indent=2) + "\n")
    return 1 if any(row.error for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
