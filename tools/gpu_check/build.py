"""A folder of built programs, in a checkout or from a bundle."""

import importlib.util
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class SetupError(Exception):
    """Nothing can be checked, for the reason given."""


@dataclass(frozen=True)
class Build:
    folder: Path
    commit: str
    architectures: str
    emulated: bool

    def test_programs(self) -> list[Path]:
        return sorted(self.folder.glob("*_test"))

    def programs(self) -> list[Path]:
        names = ["paraph", "kernel_bench", "kernel_sweep", "step_bench"]
        return [self.folder / name for name in names] + self.test_programs()

    def library_path(self) -> str:
        """A bundle's own libraries, the user's, then cuBLAS and cuDNN from PyTorch's wheels."""
        folders = [str(self.folder / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
        wheels = importlib.util.find_spec("nvidia")
        for location in (wheels and wheels.submodule_search_locations) or []:
            folders += map(str, sorted(Path(location).glob("*/lib")))
        return ":".join(filter(None, folders))


def output_of(*command: str | Path) -> str:
    """Standard output, or nothing if the program is absent or fails."""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def existing_build(folder: Path) -> Build:
    for name in ("CMakeCache.txt", "paraph", "kernels_test", "engine_test"):
        if not (folder / name).is_file():
            raise SetupError(f"{folder}: not a complete build; it has no {name}")
    cache = dict(re.findall(r"(?m)^(\w+):\w+=(.*)$", (folder / "CMakeCache.txt").read_text()))
    commit = output_of(
        "git", "-C", cache["CMAKE_HOME_DIRECTORY"], "describe", "--always", "--dirty"
    )
    emulated = cache["PARAPH_CUDA"] == "emulated"
    architectures = cache["PARAPH_CUDA_ARCHITECTURES"] if "CMAKE_CUDA_FLAGS" in cache else ""
    return Build(folder.resolve(), commit or "unknown", architectures, emulated)


def fresh_build(preset: str) -> Build:
    script = 'set -euo pipefail; source "$0"; build_with_tests "$1"'
    if subprocess.call(["bash", "-c", script, ROOT / "tools/lib/setup.sh", preset]) != 0:
        raise SetupError(f"the {preset} build failed")
    return existing_build(ROOT / "build" / preset)
