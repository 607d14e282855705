"""tools/machine_code.py must catch each fault that nvcc is made to commit, and nothing else."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


@pytest.mark.parametrize(
    ("planted", "file", "architecture", "fault"),
    [
        ("IN_REGISTERS", "tiled.cu.o", "75", None),
        ("SPILLS", "tiled.cu.o", "75", "bytes a thread in local memory"),
        ("IN_REGISTERS", "mma.cu.o", "80", "no HMMA"),
        ("IN_REGISTERS", "wgmma.cu.o", "90a", "no HGMMA"),
        ("OVERLAPPED", "wgmma.cu.o", "90a", None),
        ("SERIALISED", "wgmma.cu.o", "90a", "serialised"),
        ("WGMMA_SPILLS", "wgmma.cu.o", "90a", "bytes a thread in local memory"),
    ],
)
def test_planted_fault(
    tmp_path: Path, planted: str, file: str, architecture: str, fault: str | None
) -> None:
    nvcc = [
        os.environ.get("CUDACXX", "nvcc"),
        "-std=c++20",
        "--expt-relaxed-constexpr",
        f"-I{ROOT}",
    ]
    nvcc += [f"-gencode=arch=compute_{architecture},code=sm_{architecture}", f"-D{planted}"]
    nvcc += ["-c", HERE / "planted.cu", "-o", tmp_path / file]
    compiled = subprocess.run(nvcc, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr
    assert ("are serialized" in compiled.stderr) == (planted == "SERIALISED")

    check = [sys.executable, ROOT / "tools/machine_code.py", tmp_path / file]
    checked = subprocess.run(check, capture_output=True, text=True)
    assert checked.returncode == (1 if fault else 0), checked.stdout + checked.stderr
    assert f"{1 if fault else 0} faults in 1 tuned kernels" in checked.stdout
    assert (fault or "") in checked.stdout
