"""`paraph verify` and `paraph embed` find what the twin does from one model file, at full size."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import Tensor

from losses import distances
from model_file import load_twin
from networks import TWINS
from support import TOLERANCES, paraph, read_file, relative_error, unsettle, write_table
from trace_match import TraceMatch
from twin import MatchingTwin, Twin

REFERENCES = 2
SAMPLES = 4


@pytest.fixture(scope="module")
def scans(tmp_path_factory: pytest.TempPathFactory) -> Path:
    data = tmp_path_factory.mktemp("scans") / "data"
    paraph("synth", "--out", data, "--writers", 4, "--genuine", 2, "--forged", 1)
    return data


def write_scans(folder: Path, corpus: Path, size: tuple[int, int]) -> tuple[list[Path], Tensor]:
    paths = sorted(corpus.rglob("*.png"))[::3][:SAMPLES]
    images = [Image.open(path).resize(size[::-1]) for path in paths]
    files = [folder / f"{number}.png" for number in range(SAMPLES)]
    for image, file in zip(images, files, strict=True):
        image.save(file)
    return files, torch.tensor(np.array(images) / 255).unsqueeze(1)


def write_rows(folder: Path, standardization: dict[str, list[float]]) -> tuple[list[Path], Tensor]:
    mean, deviation = (np.array(standardization[key]) for key in ("mean", "deviation"))
    standard = np.random.default_rng(1).uniform(-2, 2, (SAMPLES, len(mean)))
    files = [folder / f"{number}.csv" for number in range(SAMPLES)]
    for row, file in zip(mean + deviation * standard, files, strict=True):
        write_table(file, [("someone", "genuine", row)])
    return files, torch.tensor(standard)[:, None, None]


def scores_of(twin: Twin, encodings: list[Tensor], metric: str) -> Tensor:
    """Of each query: the mean over the references of the distance, or of the heads' probability."""
    rows = torch.cartesian_prod(torch.arange(REFERENCES), torch.arange(REFERENCES, SAMPLES)).T
    reference, query = ([x[side] for x in encodings] for side in rows)
    if twin.head == "none":
        scores = distances(reference[0], query[0], metric)
    elif isinstance(twin, MatchingTwin):
        spread = twin.match([x[:1] for x in encodings], [x[1:REFERENCES] for x in encodings])
        allowance = (twin.usual_spread + spread) / (REFERENCES * twin.usual_spread)
        scores = twin.match(reference, query) / allowance.sqrt()
    else:
        scores = torch.cat(twin.compare(reference, query), dim=1).sigmoid().mean(dim=1)
    return scores.view(REFERENCES, -1).mean(dim=0)


# The emulator is slow, so it takes one network of each kind of head.
@pytest.mark.parametrize(
    ("network", "options", "devices"),
    [
        ("twin-cnn", "--recipe paper", "cpu"),
        ("twin-cnn", "--recipe best", "cpu cuda"),
        ("osvnet", "--recipe paper --distance manhattan", "cpu cuda"),
        ("osvnet", "--recipe best --head classifier --loss cross-entropy", "cpu cuda"),
        ("tssn", "--recipe paper", "cpu cuda"),
        ("tssn", "--recipe best --head none --distance minkowski", "cpu"),
        ("signet", "--recipe paper", "cpu cuda"),
        ("stroke-match", "--recipe best", "cpu cuda"),
        ("idn-original", "--recipe paper", "cpu"),
        ("idn-se", "--recipe paper", "cpu"),
        ("idn-esa", "--recipe paper", "cpu"),
        ("idn", "--recipe paper", "cpu"),
    ],
)
def test_embeddings_and_distances(
    folder: Path, scans: Path, table: Path, network: str, options: str, devices: str
) -> None:
    takes_scans = network != "osvnet"
    words: list[object] = [
        "--model",
        network,
        *options.split(),
        "--steps",
        0,
        "--split",
        "50/25/25",
    ]
    paraph("train", scans if takes_scans else table, "--out", folder / "run", *words)
    weights, metadata = read_file(folder / "run/model.safetensors")
    unsettle(weights)
    del metadata["checksum"]
    if takes_scans:
        # The twin has no preprocessing, and `resize` leaves a scan of the network's size as it is.
        metadata["preprocessing"] = "resize"
        files, samples = write_scans(folder, scans, TWINS[network].size)
    else:
        files, samples = write_rows(folder, json.loads(metadata["standardization"]))
    model = folder / "model.safetensors"
    save_file(weights, model, metadata)

    twin = load_twin(network, weights, metadata).double().eval()
    with torch.no_grad():
        encodings = twin.encode(samples)
        scores = scores_of(twin, encodings, metadata["distance"])
    channels_last = torch.cat([x.movedim(1, -1).flatten(1) for x in encodings], dim=1)

    for device in devices.split():
        words = ["--device", device, "--precision", "f32"]
        paraph("embed", model, *files, "--out", folder / "rows.npy", *words, device=device)
        rows = torch.from_numpy(np.load(folder / "rows.npy"))
        assert relative_error(rows, channels_last) <= TOLERANCES["f32"], device

        words += ["--reference", *files[:REFERENCES], "--query", *files[REFERENCES:], "--json"]
        results = json.loads(paraph("verify", model, *words, device=device))["results"]
        ours = torch.tensor([result["distance"] for result in results], dtype=torch.float64)
        # An untrained head says nearly a half of any pair, and what counts is the rest.
        middle = 0 if twin.head in ("none", "match") else 0.5
        assert relative_error(ours - middle, scores - middle) <= TOLERANCES["f32"], device


def test_trace_match_aligns_what_it_embeds(folder: Path) -> None:
    """The twin has no time functions, so it starts from the local features."""
    data, run = folder / "pens", folder / "run"
    paraph("synth", "--out", data, "--kind", "pen", "--writers", 4, "--genuine", 2, "--forged", 1)
    paraph("train", data, "--out", run, "--steps", 0, "--split", "50/25/25")
    files = sorted(data.rglob("*.csv"))[:SAMPLES]
    twin = TraceMatch()
    for device in ("cpu", "cuda"):
        words: list[object] = ["--device", device, "--precision", "f32"]
        paraph("embed", run, *files, "--out", folder / "rows.npy", *words, device=device)
        rows = torch.from_numpy(np.load(folder / "rows.npy")).double()
        encodings = [rows.view(SAMPLES, 1, -1, 16).movedim(-1, 1)]
        theirs = twin.match([x[[0] * (SAMPLES - 1)] for x in encodings], [x[1:] for x in encodings])

        words += ["--reference", files[0], "--query", *files[1:], "--json"]
        results = json.loads(paraph("verify", run, *words, device=device))["results"]
        ours = torch.tensor([[result["distance"]] for result in results], dtype=torch.float64)
        assert relative_error(ours, theirs) <= TOLERANCES["f32"], device
