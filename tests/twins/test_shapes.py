"""`paraph models` gives the sizes of the papers' tables, and each twin's parameters."""

import json
from typing import Any

import pytest
import torch

from networks import TWINS
from support import paraph

# Height, width and channels. Only the first two papers print sizes. The others follow from their
# layers: SigNet's with a first stride of 4, and tssn's and idn's with the widths that we chose.
IDN = {
    "stage1.pool": [57, 110, 32],
    "stage2.pool": [28, 55, 64],
    "stage3.pool": [14, 27, 96],
    "stage4.pool": [7, 13, 128],
    **{f"head{number}.pool": [3, 6, 256] for number in (1, 2, 3)},
}
OUTPUTS = {
    "twin-cnn": {
        "conv1": [77, 109, 32],
        "pool1": [38, 54, 32],
        "conv2": [40, 56, 64],
        "pool2": [19, 27, 64],
        "conv3": [19, 27, 128],
        "conv4": [19, 27, 256],
        "pool4": [9, 13, 256],
        "dense1": [1024],
        "dense2": [128],
    },
    "osvnet": {"conv1": [1, 47, 16], "pool2": [1, 11, 16], "dense1": [36], "dense2": [36]},
    "tssn": {"pool1": [127, 127, 32], "pool2": [62, 62, 64], "dense": [128]},
    "signet": {
        "conv1": [37, 53, 96],
        "pool1": [18, 26, 96],
        "pool2": [8, 12, 256],
        "conv3": [8, 12, 384],
        "pool4": [3, 5, 256],
        "dense1": [1024],
        "dense2": [128],
    },
    "stroke-match": {"pool1": [48, 128, 16], "features": [12, 32, 32], "ink": [12, 32, 1]},
    "trace-match": {"conv1": [1, 128, 64], "conv3": [1, 128, 16]},
    **{name: IDN for name in TWINS if name.startswith("idn")},
}


@pytest.fixture(scope="module")
def models() -> dict[str, Any]:
    return {model["name"]: model for model in json.loads(paraph("models", "--json"))["models"]}


def test_every_network_has_a_twin(models: dict[str, Any]) -> None:
    assert models.keys() == TWINS.keys()


def test_the_counts_in_twin_cnns_paper(models: dict[str, Any]) -> None:
    """Its table counts a batch norm's running statistics too, and so twice as many."""
    layers = [layer for layer in models["twin-cnn"]["layers"] if layer["parameters"]]
    counts = [layer["parameters"] * (2 if "norm" in layer["name"] else 1) for layer in layers]
    assert counts == [320, 128, 18_496, 256, 73_856, 295_168, 30_671_872, 131_200]


@pytest.mark.parametrize("network", TWINS)
def test_sizes(models: dict[str, Any], network: str) -> None:
    outputs = {layer["name"]: layer["output"] for layer in models[network]["layers"]}
    assert {name: outputs[name] for name in OUTPUTS[network]} == OUTPUTS[network]

    with torch.device("meta"):
        twin = TWINS[network](TWINS[network].paper_head)
    assert models[network]["input"] == [*twin.size, 1]
    assert models[network]["parameters"] == sum(x.numel() for x in twin.parameters())
