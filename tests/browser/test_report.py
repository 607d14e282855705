"""Opens reports from their files in headless Chromium, as a user would."""

import csv
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

PARAPH = os.environ.get("PARAPH", Path(__file__).parents[2] / "build/release/paraph")
SECTIONS = [
    *("training", "decisions", "thresholds", "writers", "mistakes"),
    *("preprocessing", "features", "embeddings", "settings"),
]
HOSTILE = "<img src=x onerror=alert(1)>\"'&amp;{}<!--<script>"
# As the file system holds it, and as the page must show it.
ODD_BYTES, ODD_SHOWN = os.fsdecode(b"\xff\x1b"), "\\xff\u241b"

WHAT_THE_PAGE_HOLDS = """
const all = selector => [...document.querySelectorAll(selector)];
return {
  sections: all('section').filter(s => s.children.length > 1).map(s => s.id),
  figures: all('figure h3').map(h => h.textContent),
  unexplained: all('figure').filter(f => !f.querySelector('figcaption').textContent).length,
  images: all('img').length,
  undecoded: all('img').filter(i => !i.complete || i.naturalWidth === 0).length,
  active: all('script, [onerror]').length,
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  names: all('bdi').map(name => name.textContent),
  title: document.title,
};
"""


def paraph(*arguments):
    done = subprocess.run([PARAPH, *map(str, arguments)], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    assert b"no report" not in done.stderr, done.stderr
    return done.stdout


def networks():
    return [model["name"] for model in json.loads(paraph("models", "--json"))["models"]]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # The sandbox cannot start as root, which is how containers run this.
    for flag in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"):
        options.add_argument(flag)
    options.add_argument("--disable-background-networking")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as chrome:
        yield chrome


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    """Scans and pen traces in which every writer and every file has a hostile name."""
    made = {}
    for kind in ("scan", "pen"):
        made[kind] = tmp_path_factory.mktemp(kind) / "data"
        counts = ("--writers", 12, "--genuine", 4, "--forged", 3)
        paraph("synth", "--out", made[kind], "--kind", kind, *counts)
        for path in [*made[kind].glob("*/*/*"), *filter(Path.is_dir, made[kind].iterdir())]:
            path.rename(path.with_name(HOSTILE + ODD_BYTES + path.name))
    return made


def opened(browser, page, width=1200):
    """What the page holds, after the checks that every report must pass."""
    assert page.stat().st_size < 3_000_000
    page.read_bytes().decode("utf-8")
    browser.set_window_size(width, 900)
    browser.get_log("performance")
    browser.get(page.as_uri())
    held = browser.execute_script(WHAT_THE_PAGE_HOLDS)
    # Chromium also logs here each number in an SVG that it cannot read, such as nan.
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = [
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
    ]
    assert [url for url in asked if not url.startswith("data:")] == [browser.current_url]
    assert held["sections"] == SECTIONS
    assert held["images"] > 0
    assert (held["undecoded"], held["unexplained"], held["active"], held["overflow"]) == (0,) * 4
    return held


def train(data, run, *flags):
    paraph("train", data, "--out", run, "--split", "50/25/25", "--device", "cpu", *flags)
    return run / "report.html"


@pytest.mark.parametrize("network", networks())
def test_every_network(browser, corpora, tmp_path, network):
    data = corpora["pen" if network in ("osvnet", "trace-match") else "scan"]
    held = opened(browser, train(data, tmp_path / HOSTILE, "--model", network, "--steps", 0))
    assert held["title"].startswith(HOSTILE)
    assert held["names"]
    assert all(HOSTILE + ODD_SHOWN in name for name in held["names"])
    assert {"Feature maps", "Before training", "After training"} <= set(held["figures"])
    has_masks = network in ("idn", "idn-esa", "idn-original")
    assert ("Attention masks" in held["figures"]) == has_masks
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("width", [1200, 500])
def test_a_trained_run_has_every_figure(browser, corpora, tmp_path, width):
    page = train(corpora["pen"], tmp_path / "run", "--model", "osvnet", "--steps", 30)
    paraph("eval", page.parent, "--device", "cpu")
    assert set(opened(browser, page, width)["figures"]) >= {
        *("Loss", "Validation", "Distances", "Confusion matrix", "ROC curve", "DET curve"),
        *("Error per writer", "The nearest skilled forgeries", "The furthest genuine pairs"),
    }


@pytest.mark.parametrize(
    "flags", [("--against", "none"), ("--references", 2, "--first"), ("--queries", "rotate")]
)
def test_other_evaluations(browser, corpora, tmp_path, flags):
    run = train(corpora["scan"], tmp_path / "run", "--model", "signet", "--steps", 0).parent
    paraph("eval", run, "--device", "cpu", *flags)
    (page,) = (run / "reports").iterdir()
    opened(browser, page)


def test_a_feature_table_of_thousands_of_writers(browser, tmp_path):
    draw = random.Random(0)
    with (tmp_path / "table.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["writer", "label", *(f"f{index}" for index in range(12))])
        for writer in range(8000):
            centre = [draw.gauss(0, 1) for _ in range(12)]
            for label, spread in [("genuine", 0.3)] * 3 + [("forged", 0.8)] * 2:
                table.writerow([writer, label, *(f"{draw.gauss(x, spread):.4f}" for x in centre)])
    page = train(tmp_path / "table.csv", tmp_path / "run", "--model", "osvnet", "--steps", 10)
    assert "<b>2000 validation writers</b>" in page.read_text(encoding="utf-8")
    opened(browser, page)
