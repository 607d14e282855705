"""Runs each page's commands in order, in a scratch folder, on small synthetic corpora.

That folder has only the programs of stand_ins.py, so a command for any other of ours fails until
it has a stand-in there or a reason in NOT_RUN.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pages import PAGES, ROOT, blocks_of, commands_of
from stand_ins import RELEASE, STAND_INS

# How a command begins, after any variables that it sets.
NOT_RUN = {
    r"tools/test|tools/lint|\.ci/run": "is CI itself",
    r"tools/fuzz": "builds with clang for minutes; fuzz_test runs the same entry points",
    r"cmake|cpack": "changes the build; the `emulated` and `package` tiers do the same",
    r"nsys|ncu|build/release/kernels_test|tar .* paraph-gpu-check/\S+": "needs a GPU",
}
CORPORA = {
    "BHSig260/Bengali": "scan",
    "BHSig260/Hindi": "scan",
    "CEDAR": "scan",
    "Kaggle30": "scan",
    "SVC2004": "pen",
}
# test_guide.py runs the guide as it stands, in the checkout.
OTHER_PAGES = [page for page in PAGES if page.name != "guide.md"]


def is_listed(command: str, start: str) -> bool:
    return re.match(rf"(\w+=\S* +)*({start})(\s|$)", command) is not None


def script_of(page: Path) -> str:
    commands = []
    for block in blocks_of(page):
        # Python with no import is a fragment of some file.
        if block.language == "python" and "import " in block.text:
            commands.append(f"python3 -c {shlex.quote(block.text)}")
        commands += commands_of(block)
    kept = [each for each in commands if not any(is_listed(each, start) for start in NOT_RUN)]
    # On its own, `set -e` lets a failure before && pass.
    return "".join(f"{command}\n(exit $?)\n" for command in kept)


@pytest.fixture(scope="session")
def corpora(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("corpora")
    for seed, (name, kind) in enumerate(CORPORA.items()):
        flags = [f"--kind={kind}", f"--seed={seed}", "--writers=12"]
        subprocess.run([RELEASE / "paraph", "synth", "--out", folder / name, *flags], check=True)
    return folder


@pytest.fixture
def scratch(corpora: Path) -> Iterator[Path]:
    """Holds the programs, and the files that the pages expect a reader to have."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        for program in STAND_INS:
            call = shlex.join([sys.executable, str(ROOT / "tests/guide/stand_ins.py"), program])
            (folder / program).parent.mkdir(parents=True, exist_ok=True)
            (folder / program).write_text(f'#!/bin/sh\nexec {call} "$@"\n')
            (folder / program).chmod(0o755)
        scans = corpora / "CEDAR"
        links = {"CORPORA": corpora, "corpora": corpora, "DATA": scans}
        links |= {corpus.name: corpus for corpus in corpora.iterdir()}
        links["known"] = scans / "001/genuine"
        for link, target in links.items():
            (folder / link).symlink_to(target)
        shutil.copy(scans / "001/forged/01.png", folder / "doubtful.png")
        yield folder


def run_page(page: Path, folder: Path) -> subprocess.CompletedProcess[str]:
    script = script_of(page)
    if re.search(r"\bRUN\b", script) and "--out RUN" not in script:
        script = f"paraph train DATA --out RUN\n{script}"
    programs = [folder / "build/release", Path(sys.executable).parent, os.environ["PATH"]]
    paths = {"PATH": programs, "PYTHONPATH": [ROOT / "tools", ROOT / "tools/twins"]}
    return subprocess.run(
        ["bash", "-e", "-x", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {name: ":".join(map(str, path)) for name, path in paths.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("page", OTHER_PAGES, ids=lambda page: page.name)
def test_commands_run(page: Path, scratch: Path) -> None:
    done = run_page(page, scratch)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("start", NOT_RUN)
def test_each_exception_is_needed(start: str) -> None:
    blocks = [block for page in OTHER_PAGES for block in blocks_of(page)]
    assert any(is_listed(command, start) for block in blocks for command in commands_of(block))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\ntools/unheard-of\n```\n", "No such file"),
        ("```\nparaph eval absent && paraph --version\nparaph --version\n```\n", "paraph: absent"),
        ("Try:\n\n    paraph train DATA \\\n        --out run --model absent\n", "'absent'"),
        ("```sh\nbuild/release/kernel_bench --benchmark_filter=absent\n```\n", "Failed to match"),
        ("```sh\nbuild/emulated/kernels_test --gtest_filter=absent\n```\n", "matches no test"),
        ("```sh\ntools/reproduce CORPORA --out DIR --only absent\n```\n", "no such rows"),
        ("```sh\ntools/gpu-check absent\n```\n", "no such stage"),
    ],
)
def test_a_planted_command_fails(text: str, complaint: str, scratch: Path) -> None:
    (scratch / "page.md").write_text(text)
    done = run_page(scratch / "page.md", scratch)
    assert done.returncode != 0
    assert complaint in done.stdout
