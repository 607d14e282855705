#!/usr/bin/env python3
"""Writes a model as two ONNX files: encoder.onnx, and distance.onnx for a pair of its outputs."""

import argparse
import io
import json
import warnings
from pathlib import Path

import onnx
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from losses import distances
from model_file import read_model
from twin import MatchingTwin, Twin

OPSET = 18
FURTHEST_FEATURE = 6  # deviations from the mean, as in models/nets/feed.cpp
KEPT_METADATA = ("network", "preprocessing", "thresholds", "feature_names")


class Encoder(nn.Module):
    """Features are standardized here. Scans and time functions come preprocessed."""

    def __init__(self, twin: Twin, metadata: dict[str, str]) -> None:
        super().__init__()
        self.twin = twin
        standardization = json.loads(metadata["standardization"])
        self.mean = torch.tensor(standardization["mean"])
        deviation = torch.tensor(standardization["deviation"])
        self.scale = torch.where(deviation == 0, 0, 1 / deviation)
        self.has_features = len(self.mean) > 0

    def forward(self, samples: Tensor) -> tuple[Tensor, ...]:
        if self.has_features:
            samples = ((samples - self.mean) * self.scale).clamp(
                -FURTHEST_FEATURE, FURTHEST_FEATURE
            )
        return tuple(self.twin.encode(samples))


class Distance(nn.Module):
    """What `paraph verify` finds with one reference, from its encodings and then the query's."""

    def __init__(self, twin: Twin, metadata: dict[str, str]) -> None:
        super().__init__()
        self.twin = twin
        self.metric = metadata["distance"]

    def forward(self, *encodings: Tensor) -> Tensor:
        half = len(encodings) // 2
        reference, query = list(encodings[:half]), list(encodings[half:])
        if isinstance(self.twin, MatchingTwin):
            return self.twin.match(reference, query)[:, 0]
        if self.twin.head == "none":
            return distances(reference[0], query[0], self.metric)
        return torch.cat(self.twin.compare(reference, query), dim=1).sigmoid().mean(dim=1)


def traced(module: nn.Module, inputs: dict[str, Tensor], outputs: list[str]) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracer warns of each size that it takes as fixed, and all are but the batch's.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in [*inputs, *outputs]},
            opset_version=OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def export(twin: Twin, metadata: dict[str, str], folder: Path) -> None:
    encoder = Encoder(twin, metadata).eval()
    samples = torch.ones(2, 1, twin.size[0], int(metadata["width"]))
    with torch.no_grad():
        encodings = encoder(samples)
    # The exporter would take one tensor that is given twice for one input.
    pair = {
        f"{side}{number}": x.clone()
        for side in ("reference", "query")
        for number, x in enumerate(encodings)
    }
    names = [f"encoding{number}" for number in range(len(encodings))]
    models = {
        "encoder.onnx": traced(encoder, {"samples": samples}, names),
        "distance.onnx": traced(Distance(twin, metadata), pair, ["distance"]),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in models.items():
        kept = {key: metadata[key] for key in KEPT_METADATA if key in metadata}
        onnx.helper.set_model_props(model, kept)
        onnx.save(model, folder / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run's folder or a model file")
    parser.add_argument("--out", type=Path, required=True, help="the folder for both files")
    arguments = parser.parse_args()
    try:
        twin, metadata = read_model(arguments.run)
    except (OSError, ValueError, SafetensorError) as error:
        parser.exit(2, f"{arguments.run}: {error}\n")
    export(twin, metadata, arguments.out)


if __name__ == "__main__":
    main()
