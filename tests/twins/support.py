"""What the comparisons share: the programs, their files and the measure of error."""

import math
import os
import subprocess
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


def relative_error(actual: Tensor, reference: Tensor, floor: float = REFERENCE_FLOOR) -> float:
    """As in kernels/check/error.h: the largest difference over the largest reference value."""
    assert actual.shape == reference.shape
    difference = torch.linalg.vector_norm(actual - reference, math.inf).item()
    largest = torch.linalg.vector_norm(reference, math.inf).item()
    return float(difference / max(largest, floor)) if math.isfinite(difference) else math.inf


def twin_dump(folder: Path, device: str, *words: str) -> None:
    subprocess.run([BUILDS[device] / "twin_dump", folder, device, *words], check=True)


def read_file(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Tensors and metadata. What twin_dump split in two becomes f64 again."""
    with safe_open(path, "pt") as file:
        tensors, metadata = (
            {name: file.get_tensor(name) for name in file.offset_keys()},
            file.metadata(),
        )
    for name in [name for name in tensors if f"{name}.rest" in tensors]:
        tensors[name] = tensors[name].double().add_(tensors.pop(f"{name}.rest"))
    return tensors, metadata
