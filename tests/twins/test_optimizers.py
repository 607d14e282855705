"""Our four update rules move a weight as PyTorch's do, under a changing learning rate."""

from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file
from torch import Tensor, optim

from support import TOLERANCES, relative_error, twin_dump

# No default is among them, and the epsilon is large enough for its place in a formula to matter.
FIRST_DECAY, SECOND_DECAY, EPSILON = 0.8, 0.95, 1e-3
RATES = [0.02, 0.05, 0.1, 0.07, 0.03, 0.01]
VALUES = 5003  # divides no vector or block


def pytorch_optimizer(rule: str, weight: Tensor, decay: float) -> optim.Optimizer:
    if rule == "sgd":
        return optim.SGD([weight], momentum=FIRST_DECAY, weight_decay=decay)
    if rule == "rmsprop":
        return optim.RMSprop([weight], alpha=SECOND_DECAY, eps=EPSILON, weight_decay=decay)
    adam: type[optim.Adam] = optim.AdamW if rule == "adamw" else optim.Adam
    return adam([weight], betas=(FIRST_DECAY, SECOND_DECAY), eps=EPSILON, weight_decay=decay)


@pytest.mark.parametrize("decay", [0, 0.1])
@pytest.mark.parametrize("rule", ["sgd", "rmsprop", "adam", "adamw"])
@pytest.mark.parametrize("precision", ["f64", "f32", "bf16"])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_updates(folder: Path, device: str, precision: str, rule: str, decay: float) -> None:
    torch.manual_seed(0)
    start, rates = torch.randn(VALUES), torch.tensor(RATES)
    gradients = torch.randn(len(RATES), VALUES) * torch.logspace(-5, 0, VALUES)
    gradients[:, ::100] = 0
    settings = {
        "rule": rule,
        "first_decay": FIRST_DECAY,
        "second_decay": SECOND_DECAY,
        "epsilon": EPSILON,
        "weight_decay": decay,
    }
    save_file(
        {"weight": start, "rates": rates, "gradients": gradients},
        folder / "given.safetensors",
        {name: str(value) for name, value in settings.items()},
    )
    ours = twin_dump(folder, device, precision, "optimizer")[0]["weight"].double()

    weight = start.double()
    optimizer = pytorch_optimizer(rule, weight, decay)
    for rate, gradient in zip(rates.tolist(), gradients, strict=True):
        optimizer.param_groups[0]["lr"] = rate
        weight.grad = gradient.double()
        optimizer.step()
    # Under bf16 the master weights are f32. The change is compared, since the weight would hide it.
    tolerance = TOLERANCES["f64" if precision == "f64" else "f32"]
    assert relative_error(ours - start, weight - start) <= tolerance
