"""Both sides of tools/twins/time_to_accuracy.py must be judged alike."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn import metrics

from model_file import read_model
from paper_recipe import accuracy_of, equal_error_rate, read_share
from support import BUILDS, ROOT, paraph
from time_to_accuracy import Outcome, summary


@pytest.fixture(scope="module")
def scans(tmp_path_factory: pytest.TempPathFactory) -> Path:
    data = tmp_path_factory.mktemp("time") / "scans"
    paraph("synth", "--out", data, "--writers", 6, "--genuine", 4, "--forged", 3)
    for writer in data.iterdir():
        shutil.copy(writer / "genuine/01.png", writer / "genuine/copy.png")
    return data


@pytest.mark.parametrize("decimals", [0, 6])
def test_the_eer_is_scikit_learns(decimals: int) -> None:
    forged = np.arange(300) % 3 == 0
    distance = np.random.default_rng(0).normal(forged.astype(float)).round(decimals)
    far, true_accepts, _ = metrics.roc_curve(~forged, -distance)
    expected = np.interp(0, far + true_accepts - 1, far)
    found = equal_error_rate(torch.tensor(distance).float(), torch.tensor(forged))
    assert found == pytest.approx(expected)


def test_pytorch_scores_paraphs_weights_as_paraph_does(scans: Path, folder: Path) -> None:
    flags = ["--model=twin-cnn", "--recipe=paper", "--steps=0", "--split=20/80/0"]
    trained = paraph("train", scans, "--out", folder, *flags, "--precision=f32", "--json")
    twin, metadata = read_model(folder)
    names = json.loads(metadata["writers"])["validation"]
    share = read_share([str(scans.parent / name) for name in names])
    assert [(len(alike), len(unlike)) for alike, unlike in share.writers] == [(6, 12)] * 5
    expected = 1 - json.loads(trained)["validation_eer"]
    assert accuracy_of(twin, share, "f32") == pytest.approx(expected)


def test_a_run_cut_short_gives_only_a_bound() -> None:
    ours = Outcome(seconds=2, test_accuracy=0.8)
    assert "takes at least 12.5 times" in summary(ours, Outcome(seconds=25), 78)
    assert "takes 12.5 times" in summary(ours, Outcome(seconds=25, test_accuracy=0.7), 78)


def test_both_sides_run(scans: Path) -> None:
    script = ROOT / "tools/twins/time_to_accuracy.py"
    flags = ["--target=1", "--steps=1", "--pairs=4", "--validate-every=2", "--limit=1000"]
    command = [sys.executable, script, scans, *flags, "--paraph", BUILDS["cpu"] / "paraph"]
    output = subprocess.check_output([str(word) for word in command], text=True)
    assert "4/1/1 writers" in output
    assert " s | 1 | 80 | 1 | " in output
    assert " s | 2 | 16 | 1 | " in output
    assert "at least" not in output
