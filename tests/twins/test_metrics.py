"""`paraph eval` reports what scikit-learn makes of its scores, ties included."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from support import paraph


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


# A classifier gives a query one score against every reference, and in bf16 few scores differ.
@pytest.mark.parametrize(
    ("options", "precision", "has_ties"),
    [("", "f32", False), ("--head classifier --loss cross-entropy", "bf16", True)],
)
@pytest.mark.parametrize("forgeries", ["skilled", "random"])
def test_rates(
    folder: Path, table: Path, forgeries: str, options: str, precision: str, has_ties: bool
) -> None:
    run, scores, roc = folder / "run", folder / "scores.csv", folder / "roc.csv"
    words: list[object] = ["--model", "osvnet", *options.split(), "--steps", 20]
    paraph("train", table, "--out", run, "--split", "50/25/25", *words)
    words = ["--against", forgeries, "--precision", precision, "--scores", scores, "--roc", roc]
    report = json.loads(paraph("eval", run, *words, "--json"))

    decisions = [row for row in read_rows(scores) if row["label"] in ("genuine", forgeries)]
    genuine = np.array([row["label"] == "genuine" for row in decisions])
    distance = np.array([row["distance"] for row in decisions], dtype=np.float32)
    if has_ties:
        assert np.intersect1d(distance[genuine], distance[~genuine]).size > 1

    far, accepted, negated = metrics.roc_curve(genuine, -distance, drop_intermediate=False)
    ours = np.array([[row[key] for key in ("threshold", "far", "frr")] for row in read_rows(roc)])
    # scikit-learn's first point accepts nothing, and has no distance.
    np.testing.assert_array_equal(ours[:, 0].astype(np.float32), -negated[1:])
    np.testing.assert_allclose(ours[:, 1].astype(float), far[1:], atol=1e-12)
    np.testing.assert_allclose(ours[:, 2].astype(float), 1 - accepted[1:], atol=1e-12)
    assert report["auc"] == pytest.approx(metrics.roc_auc_score(genuine, -distance), abs=1e-12)

    crossing = np.interp(0, far - (1 - accepted), far)
    assert report["eer"] == pytest.approx(crossing, abs=1e-12)

    # Several thresholds can share the largest TPR - FPR, and any of them is right.
    at_best = distance <= np.float32(report["best_test_threshold"])
    youden = metrics.balanced_accuracy_score(genuine, at_best, adjusted=True)
    assert youden == pytest.approx((accepted - far).max(), abs=1e-12)

    verdicts = distance <= np.float32(report["threshold"])
    rates = metrics.confusion_matrix(genuine, verdicts, normalize="true")
    assert (report["far"], report["frr"]) == pytest.approx((rates[0, 1], rates[1, 0]))
    assert report["accuracy"] == pytest.approx(metrics.balanced_accuracy_score(genuine, verdicts))
