#!/usr/bin/env python3
"""Times training and batched inference in Paraph and in PyTorch, in one run on one device.

A ratio is the time of PyTorch's fastest set-up over that row's time. On a CPU each precision is
compared with itself; on a GPU, PyTorch gets the best of its precisions. The scan mean is the
geometric mean over twin-cnn, tssn, idn and signet. Exits with 1 if a set-up failed or did not
finish, since the fastest may then be missing.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from results import START, Results, Row, report_progress
from scheduler import Scheduler
from setups import (
    DEFAULT_MODELS,
    DEFAULT_PRECISIONS,
    DEFAULT_SETUPS,
    DEFAULT_TASKS,
    PARAPH_SETUPS,
    SCAN_NETWORKS,
    SETUPS,
    SIMD_VARIABLES,
    TASKS,
)

CORES = len(os.sched_getaffinity(0))
GPU_MIB_PER_JOB = 4500


def usual_images(step_bench: Path) -> dict[str, int]:
    """Each network's `profile_images`, which is the last size that step_bench lists for it."""
    names = subprocess.check_output([step_bench, "--benchmark_list_tests"], text=True)
    return {model: int(images) for model, images in re.findall(r"cpu/f32/([^/]+)/(\d+)/", names)}


def time_paraph(row: Row, options: argparse.Namespace, deadline: float) -> None:
    if (left := deadline - time.monotonic()) <= 0:
        return
    fusion = "unfused/" if row.setup == "unfused" else ""
    task = "inference/" if row.task == "inference" else ""
    name = f"{options.device}/{row.precision}/{fusion}{task}{row.model}/{row.images}/"
    command = ["timeout", f"{max(left, 0.1):.1f}", str(options.step_bench)]
    command += [f"--benchmark_filter=^{name}", "--benchmark_format=json"]
    command += ["--scans", row.scans] if row.scans else []
    variables = os.environ | SIMD_VARIABLES[row.simd]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if (status := os.waitstatus_to_exitcode(status)) == 124:
        row.unfinished = "in measure"
    elif status != 0:
        row.fail(f"step_bench ended with status {status}")
    elif not output:
        row.fail(f"step_bench has no benchmark {name}")
    elif row.simd not in ("best", (report := json.loads(output))["context"]["instructions"]):
        row.fail(f"this CPU has no {row.simd}")
    else:
        run = report["benchmarks"][0]
        peak = run["device_bytes"] if options.device == "cuda" else usage.ru_maxrss * 1024
        row.record(row.images / run["images_per_second"], int(peak))
    what = f"{row.model} {row.precision} {row.setup} {row.problem}"
    report_progress(f"Paraph {what}: {row.figures().strip()}")


def jobs_that_fit(device: str) -> int:
    if device == "cpu":
        return 1
    query = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"]
    free_mib = int(subprocess.check_output(query, text=True).split()[0])
    return max(1, min(CORES, free_mib // GPU_MIB_PER_JOB))


def precisions_for(options: argparse.Namespace, engine: str, simd: str) -> list[str]:
    """AVX2 has no bf16 arithmetic. Paraph has no fp16, and its bf16 stands for it."""
    asked = options.precision or (DEFAULT_PRECISIONS[options.device] if simd == "best" else ["f32"])
    stand_ins = {"fp16": "bf16"} if engine == "Paraph" else {}
    return list(dict.fromkeys(stand_ins.get(one, one) for one in asked))


def rows_for(options: argparse.Namespace, scans: dict[str, str]) -> list[Row]:
    """In the order of urgency."""
    return [
        Row(model, images, engine, precision, setup, task, simd, scans.get(model))
        for engine, setups in [("Paraph", PARAPH_SETUPS), ("PyTorch", list(SETUPS))]
        for simd in dict.fromkeys(options.simd)
        for precision in precisions_for(options, engine, simd)
        for (model, images), task, setup in product(options.images_of.items(), TASKS[::-1], setups)
        if setup in options.setup and task in options.task
        if task == "training" or not (setup in SETUPS and SETUPS[setup].compiled_optimizer)
    ]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--model", nargs="+", metavar="NAME", help="the first go first")
    add("--task", nargs="+", choices=TASKS, help="default: both on a CPU, training on a GPU")
    add("--simd", nargs="+", choices=SIMD_VARIABLES, default=["best"], help="for both sides")
    add("--data", type=Path, help="a corpus whose first scans stand in for random images")
    add("--precision", nargs="+", choices=["bf16", "fp16", "f32"])
    add("--setup", nargs="+", choices=[*PARAPH_SETUPS, *SETUPS])
    add("--images", type=int, choices=[12], help="a small step instead of each network's own")
    add("--threads", type=int, default=CORES, help="default: all cores")
    add("--jobs", type=int, help="processes at once; default: what cores and GPU memory allow")
    add("--deadline", type=int, default=1800, metavar="SECONDS", help="for the whole run")
    add("--cache", type=Path, metavar="FOLDER", help="keeps compiled kernels for the next run")
    add("--json", type=Path, metavar="FILE", help="rewritten after each result")
    add("--table", type=Path, metavar="FILE", help="likewise")
    root = Path(__file__).resolve().parents[2]
    add("--step-bench", type=Path, default=root / "build/release/step_bench", metavar="FILE")
    options = parser.parse_args()
    options.step_bench = options.step_bench.absolute()
    options.task = options.task or DEFAULT_TASKS[options.device]
    if not options.model:
        options.model = DEFAULT_MODELS[options.device]
        options.model = [one for one in options.model if one in SCAN_NETWORKS or not options.data]
    if options.device == "cuda" and options.simd != ["best"]:
        parser.error("--simd: needs --device cpu")
    options.setup = options.setup or DEFAULT_SETUPS[options.device]
    if not options.step_bench.is_file():
        parser.error(f"{options.step_bench}: not found; build it, or name it with --step-bench")
    if min(options.threads, options.deadline, 1 if options.jobs is None else options.jobs) < 1:
        parser.error("--threads, --jobs and --deadline must be at least 1")
    for file in (options.json, options.table):
        if file and not file.parent.is_dir():
            parser.error(f"{file}: its folder does not exist")
    for name in options.setup:
        if options.device == "cpu" and name in SETUPS and SETUPS[name].whole_step_graph:
            parser.error(f"--setup {name}: needs --device cuda")
    usual = usual_images(options.step_bench)
    for model in options.model:
        if model not in usual:
            parser.error(f"no network '{model}'; there are: {', '.join(usual)}")
    options.images_of = {model: options.images or usual[model] for model in options.model}
    return options


def compare(options: argparse.Namespace, scans: dict[str, str]) -> int:
    deadline = START + options.deadline
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the workers end too
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(options.threads)
    if options.cache:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(options.cache.absolute())

    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    about = {"cpu": cpu[1] if cpu else "unknown"}
    about["samples"] = f"scans of {options.data}" if options.data else "random"
    results = Results(options.device, rows_for(options, scans), about, options.json, options.table)
    try:
        for row in results.rows:
            if row.engine == "Paraph":
                time_paraph(row, options, deadline)
                results.save()
        jobs = options.jobs or jobs_that_fit(options.device)
        os.environ.setdefault(
            "TORCHINDUCTOR_COMPILE_THREADS", str(min(CORES, 4 * CORES // jobs + 1))
        )
        theirs = [row for row in results.rows if row.engine == "PyTorch"]
        Scheduler(results, theirs, jobs).run(deadline)
    finally:
        results.save()
        print(results.table())
    return 0 if all(row.seconds for row in results.rows) else 1


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        scans = {model: f"{folder}/{model}" for model in options.model if options.data}
        for model, file in scans.items():
            command = [options.step_bench, "--save", model, options.data, "--scans", file]
            if status := subprocess.call(command):
                return status
        return compare(options, scans)


if __name__ == "__main__":
    sys.exit(main())
