"""Each loss alone gives PyTorch's value and gradient."""

from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from listed_loss import embedding_loss, head_loss
from losses import NORMS, distances
from support import BUILDS, TOLERANCES, relative_error, twin_dump

ROWS, CHANNELS = 9, 37


def all_pairs() -> Tensor:
    """Unevenly weighted, and some with no weight. One anchor has no forgery, one nothing else."""
    torch.manual_seed(0)
    first, second = (~torch.eye(ROWS, dtype=torch.bool)).nonzero().T
    forged = ((torch.rand(len(first)) < 0.5) | (first == 1)) & (first != 0)
    weights = torch.rand(len(first)) * (torch.rand(len(first)) < 0.9)
    return torch.stack([first, second, forged, weights], dim=1)


def expect_from_paraph(
    folder: Path, given: dict[str, Tensor], settings: dict[str, str], loss: Tensor, *inputs: Tensor
) -> None:
    """The inputs are exact in bf16, so every precision starts from the same numbers."""
    save_file(
        {name: x.detach().float() for name, x in given.items()},
        folder / "given.safetensors",
        settings,
    )
    expected = {f"gradient.{at}": x for at, x in enumerate(torch.autograd.grad(loss, inputs))}
    expected["loss"] = loss.detach().reshape(1)
    assert all(x.abs().max() > 0 for x in expected.values())
    for device in BUILDS:
        for precision, tolerance in (TOLERANCES | {"bf16": 1e-2}).items():
            ours, _ = twin_dump(folder, device, precision, "loss")
            for name, reference in expected.items():
                assert relative_error(ours[name], reference) <= tolerance, (device, precision, name)


def random_input(*shape: int, scale: float = 1) -> Tensor:
    return (torch.randn(shape) * scale).bfloat16().double().requires_grad_()


@pytest.mark.parametrize("mining", ["all", "hard", "semi-hard"])
@pytest.mark.parametrize("distance", NORMS)
@pytest.mark.parametrize(
    ("loss", "squared"), [("contrastive", "false"), ("triplet", "false"), ("triplet", "true")]
)
def test_pair_losses(folder: Path, loss: str, squared: str, distance: str, mining: str) -> None:
    pairs, embeddings = all_pairs(), random_input(ROWS, CHANNELS)
    # Margins among the distances, so that each has pairs on both of its sides.
    spread = distances(embeddings[pairs[:, 0].long()], embeddings[pairs[:, 1].long()], distance)
    low, high = spread.detach().quantile(torch.tensor([0.33, 0.67]).double()).tolist()
    settings = {"loss": loss, "squared": squared, "distance": distance, "mining": mining}
    settings["genuine_margin"] = str(0.999 * low)
    settings["forged_margin"] = str(1.001 * high if loss == "contrastive" else (high - low) / 2)
    expected = embedding_loss(embeddings, pairs.double(), settings)
    given = {"embeddings": embeddings, "pairs": pairs}
    expect_from_paraph(folder, given, settings, expected, embeddings)


@pytest.mark.parametrize("distance", NORMS)
def test_given_triplets_are_pytorchs_own_loss(folder: Path, distance: str) -> None:
    torch.manual_seed(0)
    count = 8
    embeddings = random_input(3 * count, CHANNELS)
    rows = [
        (3 * at, 3 * at + 1 + forged, forged, 0.5 / count)
        for at in range(count)
        for forged in (0, 1)
    ]
    anchor, genuine, forgery = embeddings.view(count, 3, -1).unbind(1)
    expected = functional.triplet_margin_loss(anchor, genuine, forgery, 0.4, NORMS[distance], eps=0)
    settings = {"loss": "triplet", "squared": "false", "distance": distance, "mining": "all"}
    settings |= {"genuine_margin": "0", "forged_margin": "0.4"}
    given = {"embeddings": embeddings, "pairs": torch.tensor(rows)}
    expect_from_paraph(folder, given, settings, expected, embeddings)


@pytest.mark.parametrize("scale", [1, 100])  # the larger would overflow a plain exp
@pytest.mark.parametrize("weights", [[1.0], [0.4, 0.3, 0.3]], ids=["bce", "inverse-supervision"])
def test_cross_entropy(folder: Path, weights: list[float], scale: float) -> None:
    pairs = all_pairs()
    logits = [random_input(len(pairs), 1, scale=scale) for _ in weights]
    given = {"logits": torch.stack(logits), "logit_weights": torch.tensor(weights), "pairs": pairs}
    expected = head_loss(logits, given["logit_weights"].tolist(), pairs.double())
    expect_from_paraph(folder, given, {"loss": "cross-entropy"}, expected, *logits)
