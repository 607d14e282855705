"""A whole step of each network gives its twin's outputs, loss, gradients and running statistics.

The twin runs in f64, from the same file of weights and under the same dropout masks. The measure
of error and its bounds are explained in tests/models/training/step_errors.h.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from listed_loss import embedding_loss, head_loss
from losses import disjoint_loss
from model_file import load_twin
from networks import TWINS
from support import TOLERANCES, twin_dump
from twin import Twin

Tensors = dict[str, Tensor]
Errors = dict[str, float]

INPUTS = 4
TIMES_AUTOCAST = 3
ONE_ROUNDING_TO_BF16 = 2**-8


def is_gradient(name: str) -> bool:
    return name.startswith("gradient.")


def errors_of(actual: Tensors, reference: Tensors) -> Errors:
    lengths = {name: x.norm().item() for name, x in reference.items()}
    longest = max(length for name, length in lengths.items() if is_gradient(name))
    errors = {}
    for name, expected in reference.items():
        is_zero = is_gradient(name) and lengths[name] < 1e-9 * longest
        difference = (actual[name].reshape(expected.shape) - expected).norm().item()
        error = difference / (longest if is_zero else lengths[name])
        errors[name] = error if math.isfinite(error) else math.inf
    return errors


def beyond(tolerance: float, errors: Errors) -> Errors:
    return {name: error for name, error in errors.items() if error > tolerance}


def use_masks(twin: Twin, ours: Tensors) -> None:
    masks = [ours[name] > 0 for name in sorted(ours) if name.startswith("dropout.")]

    def drop(layer: nn.Dropout, inputs: tuple[Tensor], _output: Tensor) -> Tensor:
        kept = masks.pop(0)
        deviation = math.sqrt(layer.p * (1 - layer.p) / kept.numel())
        assert abs(kept.double().mean().item() - (1 - layer.p)) < 5 * deviation
        return inputs[0] * kept / (1 - layer.p)

    for layer in twin.modules():
        if isinstance(layer, nn.Dropout):
            layer.register_forward_hook(drop)


@dataclass
class Step:
    """What Paraph did, and the means to do it again in PyTorch."""

    network: str
    ours: Tensors
    settings: dict[str, str]
    model_file: Path

    @classmethod
    def of(
        cls, folder: Path, device: str, precision: str, what: str, network: str, *words: str
    ) -> "Step":
        ours, settings = twin_dump(folder, device, precision, what, network, *words)
        ours = {name: x.permute(0, 3, 1, 2) if x.dim() == 4 else x for name, x in ours.items()}
        return cls(network, ours, settings, folder / "model.safetensors")

    def listed_forward(self, twin: Twin, images: Tensor) -> Tensors:
        pairs = self.ours["pairs"].double()
        encodings = twin.encode(images)
        outputs, losses = {}, []
        if self.settings["loss"] != "cross-entropy":
            outputs["embeddings"] = encodings[0]
            losses.append(embedding_loss(encodings[0], pairs, self.settings))
        if twin.head != "none":
            reference, query = ([x[rows] for x in encodings] for rows in pairs.T[:2].long())
            logits = twin.compare(reference, query)
            outputs["logits"] = torch.stack(logits)
            losses.append(head_loss(twin.sharpened(logits), list(twin.logit_weights), pairs))
        assert all(loss > 0 for loss in losses)
        return outputs | {"loss": sum(losses[1:], losses[0])}

    def of_twin(
        self, autocast: bool = False, forward: Callable[[Twin, Tensor], Tensors] | None = None
    ) -> Tensors:
        dtype = torch.float32 if autocast else torch.float64
        twin = load_twin(self.network, load_file(self.model_file), self.settings).to(dtype).train()
        use_masks(twin, self.ours)
        with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
            seen = (forward or self.listed_forward)(twin, self.ours["input"].to(dtype))
        seen["loss"].backward()
        for name, parameter in twin.named_parameters():
            assert parameter.grad is not None
            seen[f"gradient.{name}"] = parameter.grad
        seen |= {f"after.{name}": x for name, x in twin.named_buffers() if "running" in name}
        return {name: x.detach() for name, x in seen.items()}

    def errors(self) -> Errors:
        return errors_of(self.ours, self.of_twin())


def times_autocast(step: Step) -> Errors:
    """Each of our errors, as a multiple of PyTorch's own on the same step in bf16."""
    reference = step.of_twin()
    theirs = errors_of(step.of_twin(autocast=True), reference)
    assert all(map(math.isfinite, theirs.values()))
    of_gradients = [error for name, error in theirs.items() if is_gradient(name)]
    usual = math.hypot(*of_gradients) / math.sqrt(len(of_gradients))
    return {
        name: error / max(theirs[name], usual if is_gradient(name) else ONE_ROUNDING_TO_BF16)
        for name, error in errors_of(step.ours, reference).items()
    }


def expect_within_on_some_input(bound: float, errors_for: Callable[[str], Errors]) -> None:
    """A near tie belongs to one input, and a mistake to all."""
    for seed in range(INPUTS):
        if not (misses := beyond(bound, errors_for(str(seed)))):
            break
    assert misses == {}


def expect_as_exact_as_autocast(folder: Path, device: str, *words: str) -> None:
    expect_within_on_some_input(
        TIMES_AUTOCAST,
        lambda seed: times_autocast(Step.of(folder, device, "bf16", "step", *words, seed)),
    )


EVERY_WAY = pytest.mark.parametrize(
    ("device", "fusion"),
    [("cpu", "fused"), ("cpu", "unfused"), ("cuda", "fused"), ("cuda", "unfused")],
)


@EVERY_WAY
@pytest.mark.parametrize("network", TWINS)
def test_f64(folder: Path, network: str, device: str, fusion: str) -> None:
    recipe = "paper" if (device == "cpu") == (fusion == "fused") else "best"
    step = Step.of(folder, device, "f64", "step", network, "small", recipe, fusion, "0")
    assert beyond(TOLERANCES["f64"], step.errors()) == {}


@EVERY_WAY
@pytest.mark.parametrize("network", TWINS)
def test_f32(folder: Path, network: str, device: str, fusion: str) -> None:
    def errors_for(seed: str) -> Errors:
        errors = Step.of(
            folder, device, "f32", "step", network, "small", "paper", fusion, seed
        ).errors()
        assert all(map(is_gradient, beyond(TOLERANCES["f32"], errors))), "no tie moves an output"
        return errors

    expect_within_on_some_input(TOLERANCES["f32"], errors_for)


@EVERY_WAY
@pytest.mark.parametrize("network", TWINS)
def test_bf16(folder: Path, network: str, device: str, fusion: str) -> None:
    expect_as_exact_as_autocast(folder, device, network, "small", "paper", fusion)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_f64_at_full_size(folder: Path, device: str) -> None:
    step = Step.of(folder, device, "f64", "step", "twin-cnn", "full", "paper", "fused", "0")
    assert beyond(TOLERANCES["f64"], step.errors()) == {}


@pytest.mark.parametrize(
    "network", ["twin-cnn", "tssn", "signet", "idn", "stroke-match", "trace-match"]
)
def test_bf16_at_full_size(folder: Path, network: str) -> None:
    expect_as_exact_as_autocast(folder, "cpu", network, "full", "best", "fused")


def test_the_triplet_recipe(folder: Path) -> None:
    step = Step.of(folder, "cpu", "f64", "step", "signet", "small", "triplet", "fused", "0")
    assert (step.settings["squared"], step.settings["forged_margin"]) == ("true", "0.5")
    assert beyond(TOLERANCES["f64"], step.errors()) == {}


@pytest.mark.parametrize(
    "network", ["twin-cnn", "osvnet", "tssn", "signet", "idn-se", "stroke-match", "trace-match"]
)
def test_both_sides_of_the_benchmark_run_one_step(folder: Path, network: str) -> None:
    step = Step.of(folder, "cpu", "f64", "random-step", network)
    step.settings = {"head": TWINS[network].paper_head, "unit_embeddings": "false"}
    reference = step.of_twin(forward=lambda twin, images: {"loss": disjoint_loss(twin, images)})
    # Our pairs' weights are f32, and a third is not.
    assert beyond(1e-7, errors_of(step.ours, reference)) == {}
