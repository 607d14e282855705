"""The manual's pages, taken apart."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = r"^ *```(\w*)\n((?s:.*?))^ *```$"
INDENTED = r"(?<=\n\n)((?: {4}.*\n)+)"
BLOCK = re.compile(f"{FENCED}|{INDENTED}", re.MULTILINE)
# A block that names no language holds commands too. What a command prints is `text`.
SHELL = {"sh", "bash", "shell", ""}


@dataclass
class Block:
    language: str
    text: str


def blocks_of(page: Path) -> list[Block]:
    found = BLOCK.findall(page.read_text())
    return [Block(language, fenced or indented) for language, fenced, indented in found]


def commands_of(block: Block) -> list[str]:
    lines = block.text.replace("\\\n", " ").splitlines() if block.language in SHELL else []
    return [line.strip() for line in lines if line.strip()]


def prose_of(page: Path) -> str:
    return BLOCK.sub("", page.read_text())


def code_spans_of(page: Path) -> list[str]:
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose_of(page))]
