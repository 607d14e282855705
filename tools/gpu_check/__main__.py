"""Checks and times Paraph's CUDA kernels on a GPU, and writes one JSON report."""

import argparse
import json
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from gpu_check.build import Build, SetupError, existing_build, fresh_build, output_of
from gpu_check.bundle import is_bundle, unpack_bundle, write_bundle
from gpu_check.gtest import count_tests
from gpu_check.runner import Runner, StageError, UnavailableError
from gpu_check.stages import STAGES

LANE_MEBIBYTES = 4096  # the GPU memory left for each process that runs beside others


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/gpu-check", description=__doc__)
    add = parser.add_argument
    add("stages", nargs="*", metavar="STAGE", help=f"{', '.join(STAGES)} (default: all)")
    add("--out", type=Path, default="gpu-check.json", metavar="FILE", help="default: %(default)s")
    add("--limit", type=float, default=450, metavar="SECONDS", help="a stage (default: 450)")
    add("--total", type=float, default=86400, metavar="SECONDS", help="all stages together")
    add("--model", action="append", default=[], metavar="NAME", help="time this; may be repeated")
    add("--hang", type=int, default=10, metavar="SECONDS", help="a swept variant (default: 10)")
    add("--build", type=Path, metavar="DIR", help="take this build as it is, and build nothing")
    add("--bundle", type=Path, metavar="FILE.tar.gz", help="pack the build for another host")
    add("--emulated", action="store_true", help="use the emulator (default stage: tests)")
    arguments = parser.parse_args()
    for stage in arguments.stages:
        if stage not in STAGES:
            parser.error(f"{stage}: no such stage; choose from {', '.join(STAGES)}")
    for flag in ("limit", "total", "hang"):
        if not 0 < getattr(arguments, flag) <= 86400:
            parser.error(f"--{flag}: must be above 0, up to 86400")
    for file in filter(None, (arguments.out, arguments.bundle)):
        if file.is_dir() or not os.access(file.parent, os.W_OK):
            parser.error(f"{file}: cannot be written")
    return arguments


def chosen_build(arguments: argparse.Namespace) -> Build:
    if arguments.build:
        build = existing_build(arguments.build)
    elif is_bundle():
        build = unpack_bundle()
    else:
        build = fresh_build("emulated" if arguments.emulated else "release")
    if build.emulated != arguments.emulated:
        raise SetupError(f"{build.folder}: --emulated goes with an emulated build, and only that")
    return build


def require_models(build: Build, names: list[str]) -> None:
    """Before any stage has spent the GPU's time."""
    listing = output_of(
        "env",
        f"LD_LIBRARY_PATH={build.library_path()}",
        build.folder / "paraph",
        "models",
        "--json",
    )
    known = [entry["name"] for entry in json.loads(listing)["models"]] if listing else names
    for name in names:
        if name not in known:
            print(
                f"tools/gpu-check: --model {name}: choose from {', '.join(known)}", file=sys.stderr
            )
            sys.exit(2)


def describe_card(build: Build) -> dict[str, Any]:
    if build.emulated:
        return {"card": "emulated", "driver": None, "memory_mebibytes": None}
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    query = "--query-gpu=name,driver_version,memory.total"
    line = output_of("nvidia-smi", f"--id={first}", query, "--format=csv,noheader,nounits")
    card, driver, memory = line.rsplit(", ", 2) if line else (None, None, "")
    memory_mebibytes = int(memory) if memory.isdigit() else None
    return {"card": card, "driver": driver, "memory_mebibytes": memory_mebibytes}


def require_device(runner: Runner) -> None:
    if count_tests(runner, runner.build.folder / "kernels_test", "*.cuda_*") == 0:
        runner.fail(f"no CUDA device: {runner.paraph('doctor')['cuda:0']}")
        raise StageError


def run_stage(
    stage: Callable[[Runner], None],
    build: Build,
    lanes: int,
    end: float,
    arguments: argparse.Namespace,
) -> dict[str, Any]:
    start = time.monotonic()
    outcome: dict[str, Any] = {"status": "passed"}
    with tempfile.TemporaryDirectory(prefix="paraph-gpu-check-") as scratch:
        deadline = min(start + arguments.limit, end)
        runner = Runner(build, Path(scratch), lanes, deadline, arguments.model, arguments.hang)
        try:
            require_device(runner)
            stage(runner)
        except StageError:
            pass
        except UnavailableError as reason:
            if arguments.stages:
                runner.fail(str(reason))
            else:
                outcome = {"status": "skipped", "reason": str(reason)}
        except (OSError, ValueError, LookupError, ParseError) as error:
            # A program is missing, or its output cannot be read. The other stages still run.
            runner.fail(repr(error))
        finally:
            runner.stop()
    if runner.failures:
        outcome = {"status": "failed", "failures": runner.failures}
    return outcome | {"seconds": round(time.monotonic() - start, 1), "results": runner.results}


def check(build: Build, arguments: argparse.Namespace) -> bool:
    report: dict[str, Any] = {
        **describe_card(build),
        "emulated": build.emulated,
        "commit": build.commit,
        "architectures": build.architectures,
        "date": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "passed": False,
        "stages": {},
    }
    end = time.monotonic() + arguments.total
    cores = len(os.sched_getaffinity(0))
    lanes = max(1, min(cores, (report["memory_mebibytes"] or sys.maxsize) // LANE_MEBIBYTES))
    print(f"{report['card'] or 'no card found'}, commit {build.commit}", flush=True)

    for name in arguments.stages or (["tests"] if build.emulated else STAGES):
        print(f"{name:<12}", end="", flush=True)
        outcome = run_stage(STAGES[name], build, lanes, end, arguments)
        print(f"{outcome['status']:<8}{outcome['seconds']:>6.1f} s  {outcome.get('reason', '')}")
        for line in outcome["results"].get("table", []):
            print(f"  {line}".rstrip())
        for failure in outcome.get("failures", []):
            print(f"  {failure['what']}")
        report["stages"][name] = outcome
        # Written after each stage, so that a host that is lost midway leaves what it found.
        arguments.out.write_text(json.dumps(report, indent=1) + "\n")

    passed = all(outcome["status"] != "failed" for outcome in report["stages"].values())
    arguments.out.write_text(json.dumps(report | {"passed": passed}, indent=1) + "\n")
    print(f"{arguments.out}: {'passed' if passed else 'FAILED'}{' (emulated)' * build.emulated}")
    return passed


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        build = chosen_build(arguments)
        if arguments.bundle:
            write_bundle(build, arguments.bundle)
            return 0
        require_models(build, arguments.model)
        return 0 if check(build, arguments) else 1
    except (SetupError, OSError) as error:
        print(f"tools/gpu-check: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("\ntools/gpu-check: interrupted", file=sys.stderr)
    return 3


if __name__ == "__main__":
    sys.exit(main())
