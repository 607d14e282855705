"""From a run's model.safetensors to a twin, and back."""

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from networks import TWINS
from twin import Twin


def load_twin(network: str, weights: dict[str, Tensor], settings: dict[str, str]) -> Twin:
    """For an input of whatever size the weights were made for."""
    first_dense = weights.get("dense1.weight", weights.get("dense.weight"))
    sizes = {} if first_dense is None else {"flattened": first_dense.shape[1]}
    with torch.device("meta"):
        twin = TWINS[network](settings["head"], settings["unit_embeddings"] == "true", **sizes)
    twin.load_state_dict(dict(weights), strict=True, assign=True)
    return twin


def read_model(run: Path | str) -> tuple[Twin, dict[str, str]]:
    """The twin, ready for inference, and the metadata of a run's folder or a model file."""
    path = Path(run, "model.safetensors") if Path(run).is_dir() else Path(run)
    with safe_open(path, "pt") as file:
        weights = {name: file.get_tensor(name).clone() for name in file.offset_keys()}
        metadata: dict[str, str] = file.metadata() or {}
    if "paraph_format" not in metadata:
        raise ValueError("not a Paraph model")
    return load_twin(metadata["network"], weights, metadata).eval(), metadata


def write_weights(path: Path | str, twin: Twin, metadata: dict[str, str]) -> None:
    """For `paraph train --init`. The thresholds were for the old weights, so they are left out."""
    weights = {
        name: x.detach().float().cpu().contiguous()
        for name, x in twin.state_dict().items()
        if x.is_floating_point()
    }
    kept = {key: value for key, value in metadata.items() if key != "checksum"}
    save_file(weights, path, kept | {"thresholds": "[]", "trained_elsewhere": "true"})
