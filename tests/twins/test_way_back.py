"""Weights that PyTorch has trained become a model again, through `paraph train --init`."""

import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from losses import disjoint_loss
from model_file import read_model, write_weights
from networks import TWINS
from support import FEATURES, paraph, read_file


def test_a_run_goes_there_and_back(folder: Path, table: Path) -> None:
    first, tuned, second = folder / "first", folder / "tuned.safetensors", folder / "second"
    paraph("train", table, "--out", first, "--model", "osvnet", "--recipe", "paper", "--steps", 5)
    twin, before = read_model(first)
    torch.manual_seed(0)
    optimizer = torch.optim.Adam(twin.train().parameters(), 0.05)
    disjoint_loss(twin, torch.randn(16, 1, 1, FEATURES)).backward()
    optimizer.step()
    write_weights(tuned, twin, before)
    with pytest.raises(AssertionError, match="it holds no threshold; calibrate"):
        paraph("eval", tuned, table)

    paraph("train", table, "--out", second, "--init", tuned, "--steps", 0)
    weights, after = read_file(second / "model.safetensors")
    assert all(torch.equal(x, twin.state_dict()[name]) for name, x in weights.items())
    assert after["thresholds"] not in ("[]", before["thresholds"])
    assert after["trained_elsewhere"] == "true"
    for key in ("unit_embeddings", "standardization", "seen"):
        assert after[key] == before[key]
    writers = json.loads(paraph("eval", second, table, "--json"))["writers"]
    assert writers == json.loads(before["writers"])


def test_a_bare_state_dict(folder: Path, table: Path) -> None:
    weights, file, run = TWINS["osvnet"]().state_dict(), folder / "bare.safetensors", folder / "run"
    words = ["train", table, "--out", run, "--model", "osvnet", "--init", file, "--steps", 0]
    for changed, cause in [
        ({"conv1.bias": weights["conv1.bias"].half()}, "f32 weights .* conv1.bias is missing"),
        ({"conv1.bias": weights["conv1.bias"] / 0}, "conv1.bias is not finite"),
        ({"extra": torch.ones(1)}, "no place for the tensor extra"),
    ]:
        save_file(weights | changed, file)
        with pytest.raises(AssertionError, match=cause):
            paraph(*words)

    save_file(weights, file)
    paraph(*words)
    stored, metadata = read_file(run / "model.safetensors")
    assert all(torch.equal(x, weights[name]) for name, x in stored.items())
    assert metadata["trained_elsewhere"] == "true"
