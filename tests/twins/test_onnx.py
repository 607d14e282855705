"""ONNX Runtime reproduces each twin from its exported files, and so `paraph verify`."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from torch import Tensor

from export_onnx import Distance, export
from networks import TWINS
from support import FEATURES, ROOT, TOLERANCES, paraph, relative_error, unsettle, write_table


def run_onnx(file: Path, inputs: list[Tensor]) -> list[Tensor]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    # A lone classifier has no use for the reference, and its file no input for it.
    taken = session.get_inputs()
    feed = {name.name: x.numpy() for name, x in zip(taken, inputs[-len(taken) :], strict=True)}
    return [torch.from_numpy(x) for x in session.run(None, feed)]


@pytest.mark.parametrize("network", TWINS)
def test_every_twin(folder: Path, network: str) -> None:
    torch.manual_seed(0)
    twin = TWINS[network](TWINS[network].paper_head).eval()
    unsettle({name: x for name, x in twin.state_dict().items() if x.is_floating_point()})
    metadata = {
        "width": str(twin.size[1]),
        "distance": "euclidean",
        "standardization": '{"mean": [], "deviation": []}',
    }
    export(twin, metadata, folder)

    # Neither batch is of the size that was traced, and pen traces differ in length.
    samples = torch.rand(4, 1, *twin.size)
    for number, sample in enumerate(samples):
        sample[:, twin.size[0] - number * twin.size[0] // 5 :] = 0
    with torch.no_grad():
        expected = twin.encode(samples)
        encodings = run_onnx(folder / "encoder.onnx", [samples])
        for ours, theirs in zip(encodings, expected, strict=True):
            assert relative_error(ours, theirs) <= TOLERANCES["f32"]
        pairs = [x[:-1] for x in encodings] + [x[1:] for x in encodings]
        [distances] = run_onnx(folder / "distance.onnx", pairs)
        # An untrained head says nearly a half of any pair, and what counts is the rest.
        middle = 0.5 if twin.head == "pairwise" else 0
        theirs = Distance(twin, metadata)(*pairs)
        assert relative_error(distances - middle, theirs - middle) <= TOLERANCES["f32"]


@pytest.mark.parametrize("options", ["--distance minkowski", "--head classifier"])
def test_from_a_run_to_its_verdicts(folder: Path, table: Path, options: str) -> None:
    run = folder / "run"
    paraph("train", table, "--out", run, "--model", "osvnet", "--steps", 20, *options.split())
    script = ROOT / "tools/twins/export_onnx.py"
    subprocess.run([sys.executable, script, run, "--out", folder], check=True)

    # Some of these features lie further out than standardization lets them.
    rows = np.random.default_rng(0).normal(0, 4, (4, FEATURES))
    files = [folder / f"{number}.csv" for number in range(len(rows))]
    for row, file in zip(rows, files, strict=True):
        write_table(file, [("someone", "genuine", row)])
    words = ["--reference", files[0], "--query", *files[1:], "--precision", "f32", "--json"]
    results = json.loads(paraph("verify", run, *words))["results"]

    [encodings] = run_onnx(folder / "encoder.onnx", [torch.tensor(rows).float()[:, None, None]])
    [distances] = run_onnx(folder / "distance.onnx", [encodings[[0, 0, 0]], encodings[1:]])
    expected = torch.tensor([result["distance"] for result in results])
    assert relative_error(distances, expected) <= TOLERANCES["f32"]
