"""Shares a GoogleTest program's CUDA tests among processes, and counts what really ran."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from gpu_check.runner import Command, Runner

CUDA_TESTS = "*cuda*:*Cuda*:Ptx*"
# The one excuse for a skipped test: an instruction that this card does not have.
OTHER_CARD = "needs a CUDA device with sm_"


def count_tests(runner: Runner, program: Path, pattern: str) -> int:
    listing = runner.run(program.name, [program, "--gtest_list_tests", f"--gtest_filter={pattern}"])
    return sum(line.startswith("  ") for line in listing.splitlines())


def record_outcomes(runner: Runner, program: Path, report: Path) -> None:
    outcomes = runner.results[program.name]
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname')}.{case.get('name')}"
        skipped = case.find("skipped")
        if case.find("failure") is not None:
            outcomes["failed"].append(name)
        elif skipped is not None:
            outcomes["skipped"].append(name)
            if OTHER_CARD not in skipped.get("message", ""):
                runner.fail(f"{name}: skipped", skipped.get("message", ""))
        elif case.get("result") == "completed":
            outcomes["passed"][name] = float(case.get("time", 0))


def gtest_jobs(
    runner: Runner, program: Path, pattern: str, under: Command = (), **variables: str
) -> list[Callable[[], object]]:
    shards = min(runner.lanes, count_tests(runner, program, pattern))
    if shards > 0:
        runner.results[program.name] = {"passed": {}, "failed": [], "skipped": []}

    def run_shard(shard: int) -> None:
        report = runner.scratch / f"{program.name}-{shard}.xml"
        flags = [f"--gtest_filter={pattern}", f"--gtest_output=xml:{report}"]
        try:
            runner.run(
                f"{program.name}, shard {shard} of {shards}",
                [*under, program, *flags],
                GTEST_TOTAL_SHARDS=str(shards),
                GTEST_SHARD_INDEX=str(shard),
                OMP_NUM_THREADS="2",
                OMP_WAIT_POLICY="passive",
                **variables,
            )
        finally:
            if report.exists():
                record_outcomes(runner, program, report)
        if not report.exists():
            runner.fail(f"{program.name}, shard {shard} of {shards}: ended with no report")

    return [partial(run_shard, shard) for shard in range(shards)]


def kernel_test_jobs(
    runner: Runner, pattern: str, under: Command = (), **variables: str
) -> list[Callable[[], object]]:
    jobs = gtest_jobs(runner, runner.build.folder / "kernels_test", pattern, under, **variables)
    if not jobs:
        runner.fail(f"kernels_test: no test matches {pattern}")
    return jobs
