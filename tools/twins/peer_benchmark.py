#!/usr/bin/env python3
"""Times a training step of each network in Paraph and in PyTorch, in one run on one device.

A ratio is the time of PyTorch's fastest set-up over that row's time. On a CPU each precision is
compared with itself; on a GPU, PyTorch gets the best of its precisions. Exits with 1 if a set-up
failed or did not finish, since the fastest may then be missing.
"""

import argparse
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from results import START, Results, Row, report_progress
from scheduler import Scheduler
from setups import DEFAULT_PRECISIONS, DEFAULT_SETUPS, PARAPH_SETUPS, REPETITIONS, SETUPS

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
    name = f"{options.device}/{row.precision}/{fusion}{row.model}/{row.images}/"
    command = ["timeout", f"{max(left, 0.1):.1f}", str(options.step_bench)]
    command += [f"--benchmark_filter=^{name}", f"--benchmark_repetitions={REPETITIONS}"]
    command += ["--benchmark_format=json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if (status := os.waitstatus_to_exitcode(status)) == 124:
        row.unfinished = "in measure"
    elif status != 0:
        row.fail(f"step_bench ended with status {status}")
    elif not output:
        row.fail(f"step_bench has no benchmark {name}")
    else:
        runs = [run for run in json.loads(output)["benchmarks"] if run["run_type"] == "iteration"]
        speed = statistics.median(run["images_per_second"] for run in runs)
        peak = runs[-1]["device_bytes"] if options.device == "cuda" else usage.ru_maxrss * 1024
        row.record(row.images / speed, int(peak))
    report_progress(f"Paraph {row.model} {row.precision} {row.setup}: {row.figures().strip()}")


def jobs_that_fit(device: str) -> int:
    if device == "cpu":
        return 1
    query = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"]
    free_mib = int(subprocess.check_output(query, text=True).split()[0])
    return max(1, min(CORES, free_mib // GPU_MIB_PER_JOB))


def rows_for(options: argparse.Namespace) -> list[Row]:
    """In the order of urgency. Paraph has no fp16, and its bf16 stands for it."""
    ours = dict.fromkeys("bf16" if one == "fp16" else one for one in options.precision)
    return [
        Row(model, images, engine, precision, setup)
        for engine, precisions, setups in [
            ("Paraph", list(ours), PARAPH_SETUPS),
            ("PyTorch", list(dict.fromkeys(options.precision)), list(SETUPS)),
        ]
        for precision in precisions
        for model, images in options.images_of.items()
        for setup in setups
        if setup in options.setup
    ]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--model", nargs="+", default=["twin-cnn"], metavar="NAME", help="the first go first")
    add("--precision", nargs="+", choices=["bf16", "fp16", "f32"])
    add(
        "--setup",
        nargs="+",
        choices=[*PARAPH_SETUPS, *SETUPS],
        help="on a CPU, none compiles by default",
    )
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
    options.precision = options.precision or DEFAULT_PRECISIONS[options.device]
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


def main() -> int:
    options = parse_options()
    deadline = START + options.deadline
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the workers end too
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(options.threads)
    if options.cache:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(options.cache.absolute())

    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    about = {"cpu": cpu[1] if cpu else "unknown"}
    results = Results(options.device, rows_for(options), about, options.json, options.table)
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


if __name__ == "__main__":
    sys.exit(main())
