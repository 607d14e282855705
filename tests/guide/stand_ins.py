"""What the manual's commands call in place of each program: the real one, on a small budget.

usage: stand_ins.py PROGRAM [ARGUMENT...], where PROGRAM is a key of STAND_INS
"""

import importlib
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pages import ROOT

RELEASE, EMULATED = ROOT / "build/release", ROOT / "build/emulated"
STEPS = "2"
IMAGES = "6"  # whole pairs, and whole triplets


def value_of(flag: str, words: list[str]) -> str | None:
    return words[words.index(flag) + 1] if flag in words else None


def without(flags: list[str], words: list[str]) -> list[str]:
    """Each of these flags takes one value, after a space or an equals sign."""
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if {before, word.split("=")[0]}.isdisjoint(flags)]


def paraph(build: Path, words: list[str]) -> int:
    command = words[0]
    keeps_its_budget = "--resume" in words or value_of("--steps", words) == "0"
    if command in {"train", "demo"} and not keeps_its_budget:
        words = [*without(["--steps", "--epochs", "--minutes"], words), "--steps", STEPS]
    if command == "profile" and "--counts" not in words:
        words = [*without(["--images"], words), "--images", IMAGES]
    status = subprocess.call([build / "paraph", *words])
    return 0 if command == "verify" and status == 1 else status  # 1 is a verdict


def benchmark(name: str, words: list[str]) -> int:
    """Times the first that is chosen. The emulator serves a filter that names CUDA."""
    command = [(EMULATED if "cuda/" in "".join(words) else RELEASE) / name, *words]
    names = subprocess.check_output([*command, "--benchmark_list_tests"], text=True)
    return subprocess.call([*command, f"--benchmark_filter=^{names.splitlines()[0]}$"])


def kernel_bench(words: list[str]) -> int:
    if shape := value_of("--input", words):
        words = [*without(["--input"], words), "--input", re.sub(r"^\d+", IMAGES, shape)]
    else:
        words = [*without(["--images"], words), "--images", IMAGES]
    return benchmark("kernel_bench", words)


def emulated_kernels_test(words: list[str]) -> int:
    """Runs the first test that is chosen, and fails if none is."""
    command = [EMULATED / "kernels_test", *words]
    names = subprocess.check_output([*command, "--gtest_list_tests"], text=True)
    first = re.search(r"^(\S+\.).*\n  (\S+)", names, re.MULTILINE)
    assert first, "the filter matches no test"
    return subprocess.call([*command, f"--gtest_filter={first[1]}{first[2]}"])


def script(path: str, *more: str) -> Callable[[list[str]], int]:
    return lambda words: subprocess.call([ROOT / path, *words, *more])


def parser_alone(module: str, function: str) -> Callable[[list[str]], int]:
    def parse(words: list[str]) -> int:
        sys.argv[1:] = words
        getattr(importlib.import_module(module), function)()
        return 0

    return parse


STAND_INS: dict[str, Callable[[list[str]], int]] = {
    # The real script would reconfigure the build for a command that gives it settings.
    "tools/run": partial(paraph, RELEASE),
    "build/release/paraph": partial(paraph, RELEASE),
    "build/emulated/paraph": partial(paraph, EMULATED),
    "build/release/kernel_bench": kernel_bench,
    "build/release/step_bench": partial(benchmark, "step_bench"),
    "build/emulated/kernels_test": emulated_kernels_test,
    "tools/twins/export_onnx.py": script("tools/twins/export_onnx.py"),
    # These take hours or a GPU, so they stop once they have accepted their arguments. The tiers
    # `reproduce`, `twins` and `sweep` run them on small inputs.
    "tools/reproduce": script("tools/reproduce", "--list"),
    "tools/twins/peer_benchmark.py": parser_alone("peer_benchmark", "parse_options"),
    "tools/twins/time_to_accuracy.py": parser_alone("time_to_accuracy", "parse_options"),
    "tools/gpu-check": parser_alone("gpu_check.__main__", "parse_arguments"),
}

if __name__ == "__main__":
    sys.exit(STAND_INS[sys.argv[1]](sys.argv[2:]))
