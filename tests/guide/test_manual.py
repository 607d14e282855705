"""What the manual names must exist: commands, flags, links and files."""

import re
import subprocess
from functools import cache
from pathlib import Path

import pytest

from pages import PAGES, ROOT, blocks_of, code_spans_of, commands_of, prose_of

COMMAND = re.compile(r"(?:^|[ ;&|])(?:(?:build/\w+/)?paraph|tools/run) +([-a-z][^;&|#<>]*)")
FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
FOLDERS = "apps|bench|cmake|docs|engine|examples|kernels|models|tests|tools|.ci"

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@cache
def help_of(*command: str) -> str:
    arguments = [str(ROOT / "build/release/paraph"), *command, "--help"]
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def unknown_words(line: str) -> list[str]:
    unknown = []
    for arguments in COMMAND.findall(line):
        command = arguments.split()[0]
        known = help_of()
        if not command.startswith("-"):
            if not re.search(rf"^  {re.escape(command)}  ", known, re.MULTILINE):
                unknown.append(command)
                continue
            known += help_of(command)
        unknown += [flag for flag in FLAG.findall(arguments) if flag not in FLAG.findall(known)]
    return unknown


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link: str, page: Path) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def is_missing(word: str) -> bool:
    """Capitals stand for a name of the reader's choice, as in kernels/NAME/."""
    if not re.fullmatch(rf"({FOLDERS})/[\w./*-]*", word):
        return False
    return not re.search(r"\b[A-Z]+\b", word) and not any(ROOT.glob(word.rstrip("/")))


@every_page
def test_commands_and_flags_exist(page: Path) -> None:
    lines = [line for block in blocks_of(page) for line in commands_of(block)] + code_spans_of(page)
    assert {line: words for line in lines if (words := unknown_words(line))} == {}


@every_page
def test_links_resolve(page: Path) -> None:
    links = re.findall(r"\]\(([^):]+)\)", prose_of(page))
    assert [link for link in links if not resolves(link, page)] == []


@every_page
def test_named_files_exist(page: Path) -> None:
    assert [word for word in " ".join(code_spans_of(page)).split() if is_missing(word)] == []


def test_planted_mistakes_are_found() -> None:
    line = "tools/run train DATA --out RUN --step 3 && build/release/paraph evaluate RUN"
    assert unknown_words(line) == ["--step", "evaluate"]
    assert not resolves("docs/engine.md#no-such-heading", ROOT / "README.md")
    assert is_missing("engine/no_such_file.h")
