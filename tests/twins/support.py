"""What the comparisons share: the programs, their files and the measure of error."""

import math
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

ROOT = Path(__file__).resolve().parents[2]
BUILDS = {
    "cpu": Path(os.environ.get("PARAPH_BUILD", ROOT / "build/release")),
    "cuda": Path(os.environ.get("PARAPH_CUDA_BUILD", ROOT / "build/emulated")),
}
REFERENCE_FLOOR = 1e-3
TOLERANCES = {"f64": 1e-11, "f32": 1e-4}
FEATURES = 47


def relative_error(actual: Tensor, reference: Tensor, floor: float = REFERENCE_FLOOR) -> float:
    """As in kernels/check/error.h: the largest difference over the largest reference value."""
    assert actual.shape == reference.shape
    difference = torch.linalg.vector_norm(actual - reference, math.inf).item()
    largest = torch.linalg.vector_norm(reference, math.inf).item()
    return float(difference / max(largest, floor)) if math.isfinite(difference) else math.inf


def paraph(*words: object, device: str = "cpu") -> str:
    command = [str(word) for word in (BUILDS[device] / "paraph", *words)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    rejected_a_query = words[0] == "verify" and result.returncode == 1
    assert result.returncode == 0 or rejected_a_query, result.stderr
    return result.stdout


def twin_dump(folder: Path, device: str, *words: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    subprocess.run([BUILDS[device] / "twin_dump", folder, device, *words], check=True)
    return read_file(folder / "result.safetensors")


def read_file(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Tensors and metadata. What twin_dump split in two becomes f64 again."""
    with safe_open(path, "pt") as file:
        tensors, metadata = (
            {name: file.get_tensor(name) for name in file.offset_keys()},
            file.metadata(),
        )
    for name in [name for name in tensors if f"{name}.rest" in tensors]:
        tensors[name] = tensors[name].double().add_(tensors.pop(f"{name}.rest"))
    return tensors, metadata or {}


def unsettle(weights: dict[str, Tensor]) -> None:
    """Fresh biases and statistics are zeros and ones, which would hide mistakes."""
    torch.manual_seed(0)
    for x in weights.values():
        if x.dim() == 1:
            x.mul_(torch.rand_like(x) + 0.5).add_(torch.randn_like(x) / 100)


def write_table(path: Path, rows: Sequence[tuple[str, str, Iterable[float]]]) -> None:
    """A table of features. A row is a writer, a label and FEATURES numbers."""
    lines = ["writer,label," + ",".join(f"f{number:02}" for number in range(FEATURES))]
    lines += [",".join([writer, label, *map(str, values)]) for writer, label, values in rows]
    path.write_text("\n".join(lines) + "\n")
