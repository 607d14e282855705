"""The code of docs/guide.md is the real source, and its commands print what it says."""

import re
import subprocess

import pytest

from pages import ROOT, blocks_of

BLOCKS = blocks_of(ROOT / "docs/guide.md")
EXCERPTS = [block.text for block in BLOCKS if block.language == "cpp"]


def run(script: str) -> str:
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, script + done.stdout
    return done.stdout


def shows(text: str, sample: str, gap: str) -> bool:
    """Whether `text` holds `sample`, however it is spaced, with anything in place of each gap."""
    text = " ".join(text.split())
    for part in sample.split(gap):
        _, found, text = f" {text}".partition(" ".join(part.split()) or " ")
        if not found:
            return False
    return True


def accuracy_in(output: str) -> float:
    return float(re.findall(r"accuracy (\S+)", output)[0])


def test_every_block_is_of_a_kind_that_is_checked() -> None:
    assert {block.language for block in BLOCKS} == {"cpp", "sh", "text"}


@pytest.mark.parametrize("excerpt", EXCERPTS, ids=lambda excerpt: excerpt.split()[1])
def test_excerpt_is_in_the_file_that_it_names(excerpt: str) -> None:
    heading, code = excerpt.split("\n", 1)
    assert shows((ROOT / heading.removeprefix("// ")).read_text(), code, gap="// ..."), excerpt


def test_a_changed_or_reordered_excerpt_is_noticed() -> None:
    assert shows("a = 1;\n  b = 2;\nc = 3;", "a = 1; ... c = 3;", gap="...")
    assert not shows("a = 1;\n  b = 2;\nc = 3;", "a = 1; c = 3;", gap="...")
    assert not shows("a = 1;\n  b = 2;\nc = 3;", "c = 3; ... a = 1;", gap="...")


def test_commands_run_and_print_what_follows_them() -> None:
    output = ""
    for block in BLOCKS:
        if block.language == "sh":
            output = run(block.text)
        elif block.language == "text":
            assert shows(output, block.text, gap="..."), output


def test_the_example_is_under_100_lines() -> None:
    """tools/lint sees to it that they are clang-format's lines."""
    assert len((ROOT / "examples/siamese.cpp").read_text().splitlines()) < 100


def test_the_example_learns() -> None:
    assert accuracy_in(run("build/release/siamese 0")) < 0.65
    assert accuracy_in(run("build/release/siamese")) > 0.85


def test_the_example_learns_on_cuda_too() -> None:
    output = run("build/emulated/siamese 100")
    assert "on emulated" in output
    assert accuracy_in(output) > 0.75
