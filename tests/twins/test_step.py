"""A whole step of twin-cnn at full size gives the twin's loss, gradients and running statistics.

The twin runs in f64. Of the step's millions of ReLUs and pool windows, one can be so near a tie
that rounding decides it, and one such flip moves a gradient by far more than rounding does. So
below f64 the twin takes Paraph's decisions, and each is checked to be right to within the
tolerance. In f64 the twin decides for itself.
"""

import json
from collections import Counter
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from support import TOLERANCES, read_file, relative_error, twin_dump
from twin_cnn import TwinCnn, contrastive_loss

# About 30 kernels, each held to 1e-2, round on the way to the loss and back to the first layer. On
# these steps the worst gradient is off by up to 5e-2, and under PyTorch's own autocast by 6e-2.
BF16_TOLERANCE = 0.1


def take_winners(pool: nn.MaxPool2d, x: Tensor, winners: Tensor) -> Tensor:
    """A winner is a place in its window, counted row by row."""
    size, stride = pool.kernel_size, pool.stride
    assert isinstance(size, int)
    assert isinstance(stride, int)
    windows = x.unfold(2, size, stride).unfold(3, size, stride).flatten(4)
    return windows.gather(4, winners.long().unsqueeze(4)).squeeze(4)


def follow(
    twin: TwinCnn, ours: dict[str, Tensor], take_decisions: bool
) -> tuple[Tensor, dict[str, float]]:
    """The embeddings under our masks, and how far each of our decisions is from the twin's own."""
    kinds: dict[type, str] = {nn.ReLU: "relu", nn.MaxPool2d: "pool", nn.Dropout: "dropout"}
    met: Counter[str] = Counter()
    errors = {}
    x = ours["input"].double()
    for layer in twin:
        kind = kinds.get(type(layer), "")
        name = f"{kind}.{met[kind]}"
        met[kind] += 1
        if isinstance(layer, nn.Dropout):
            kept = ours[name] > 0
            assert kept.double().mean().item() == pytest.approx(1 - layer.p, abs=0.01)
            x = x * kept / (1 - layer.p)
        elif kind and take_decisions:
            free = layer(x.detach().clone())
            if isinstance(layer, nn.MaxPool2d):
                x = take_winners(layer, x, ours[name])
            else:
                x = x * (ours[name] > 0)
            errors[name] = relative_error(x.detach(), free)
        else:
            x = layer(x)
    return x, errors


def step_errors(folder: Path, precision: str) -> dict[str, float]:
    ours, recipe = read_file(folder / "step.safetensors")
    ours = {name: x.permute(0, 3, 1, 2) if x.dim() == 4 else x for name, x in ours.items()}
    unit_embeddings = json.loads(recipe["unit_embeddings"])
    with torch.device("meta"):
        twin = TwinCnn(unit_embeddings)
    twin.load_state_dict(load_file(folder / "model.safetensors"), strict=True, assign=True)
    embeddings, errors = follow(twin.double().train(), ours, take_decisions=precision != "f64")

    first, second, forged, weights = ours["pairs"].T
    pairs = embeddings[first.long()], embeddings[second.long()], forged > 0
    margins = float(recipe["genuine_margin"]), float(recipe["forged_margin"])
    for kind in (forged, 1 - forged):
        assert contrastive_loss(*pairs, kind, *margins) > 0, "both kinds of pair must count"
    loss = contrastive_loss(*pairs, weights, *margins)
    embeddings.retain_grad()
    loss.backward()

    assert embeddings.grad is not None
    expected = {"loss": loss.detach().reshape(1), "gradient.embeddings": embeddings.grad}
    for name, parameter in twin.named_parameters():
        assert parameter.grad is not None
        expected[f"gradient.{name}"] = parameter.grad
    expected |= {f"after.{name}": x for name, x in twin.named_buffers() if "running" in name}
    for name, reference in expected.items():
        actual = ours[name]
        errors[name] = relative_error(actual, reference.view(actual.shape))
    if precision == "bf16" and not unit_embeddings:
        # Moving all embeddings alike changes no distance, so this gradient is truly zero. In bf16
        # what is left is the rounding of the terms that cancel, and their size is the floor.
        name = "gradient.dense2.bias"
        errors[name] = relative_error(
            ours[name], expected[name], embeddings.grad.abs().max().item()
        )
    return errors


@pytest.mark.parametrize(
    ("device", "precision", "recipe", "fusion"),
    [
        ("cpu", "f64", "best", "fused"),
        ("cpu", "f32", "best", "fused"),
        ("cpu", "f32", "paper", "unfused"),
        ("cpu", "bf16", "paper", "fused"),
        ("cpu", "bf16", "best", "unfused"),
        ("cuda", "f64", "paper", "unfused"),
        ("cuda", "f32", "paper", "fused"),
        ("cuda", "f32", "best", "unfused"),
        ("cuda", "bf16", "best", "fused"),
        ("cuda", "bf16", "paper", "unfused"),
    ],
)
def test_step(folder: Path, device: str, precision: str, recipe: str, fusion: str) -> None:
    twin_dump(folder, device, precision, "step", recipe, fusion)
    errors = step_errors(folder, precision)
    print(f"worst: {max((error, name) for name, error in errors.items())}")
    tolerance = BF16_TOLERANCE if precision == "bf16" else TOLERANCES[precision]
    assert {name: error for name, error in errors.items() if error > tolerance} == {}
