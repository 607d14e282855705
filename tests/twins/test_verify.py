"""`paraph verify` and the twin find the same distances from one model file: the layouts agree."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from support import BUILDS, TOLERANCES, read_file, relative_error
from twin_cnn import HEIGHT, WIDTH, TwinCnn

REFERENCES = 2


def paraph(*words: object, device: str = "cpu") -> str:
    command = [str(word) for word in (BUILDS[device] / "paraph", *words)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    rejected_a_query = words[0] == "verify" and result.returncode == 1
    assert result.returncode == 0 or rejected_a_query, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def corpus(tmp_path_factory: pytest.TempPathFactory) -> Path:
    data = tmp_path_factory.mktemp("corpus") / "data"
    paraph("synth", "--out", data, "--writers", 10, "--genuine", 3, "--forged", 2)
    return data


@pytest.mark.parametrize(("recipe", "steps"), [("paper", 0), ("best", 2)])
def test_distances(folder: Path, corpus: Path, recipe: str, steps: int) -> None:
    paraph("train", corpus, "--out", folder / "run", "--recipe", recipe, "--steps", steps)
    model = folder / "run/model.safetensors"
    weights, metadata = read_file(model)
    twin = TwinCnn(json.loads(metadata["unit_embeddings"]))
    twin.load_state_dict(weights, strict=True)
    assert (twin.state_dict()["norm1.running_mean"] != 0).any() == (steps > 0)

    # The twin has no preprocessing, and `resize` leaves a scan of the network's size as it is.
    if metadata["preprocessing"] != "resize":
        del metadata["checksum"]
        model = folder / "model.safetensors"
        save_file(weights, model, metadata | {"preprocessing": "resize"})
    scans = [
        Image.open(path).resize((WIDTH, HEIGHT)) for path in sorted(corpus.rglob("*.png"))[::11]
    ]
    files = [folder / f"{number}.png" for number in range(len(scans))]
    for scan, file in zip(scans, files, strict=True):
        scan.save(file)
    with torch.no_grad():
        embeddings = twin.double().eval()(torch.tensor(np.array(scans) / 255).unsqueeze(1))
    expected = torch.cdist(embeddings[REFERENCES:], embeddings[:REFERENCES]).mean(dim=1)

    for device in BUILDS:
        words = ["--reference", *files[:REFERENCES], "--query", *files[REFERENCES:]]
        words += ["--device", device, "--precision", "f32", "--json"]
        results = json.loads(paraph("verify", model, *words, device=device))["results"]
        distances = torch.tensor([result["distance"] for result in results])
        assert relative_error(distances, expected) <= TOLERANCES["f32"], device
