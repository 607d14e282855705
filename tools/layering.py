"""Names each line of the C++ files given that breaks the layering of docs/engine.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may include only itself and those before it.
LAYERS = (
    "kernels/",
    "engine/",
    "models/data/",
    "models/nets/",
    "models/run/",
    "models/evaluation/",
    "models/training/",
    "models/report/",
    "models/audit/",
    "apps/",
)
LIBRARIES = ("kernels/", "engine/", "models/")
DEVICE = "kernels/device/"

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)')
ASSEMBLY = re.compile(r"\b(asm|__asm__|__asm)\b")
TERMINAL = re.compile(
    r"\b(fmt::print(ln)?|std::(cout|cerr|clog|cin)|f?printf|f?puts|isatty|stdout|stderr|stdin)\b"
)
COMMENT_OR_STRING = re.compile(r'//.*|"(\\.|[^"\\])*"')
FLAG_LIBRARIES = ("CLI/", "toml++/")
SIGNATURE_LIBRARIES = ("stb", "png.h", "tiff", "libexif/", "csv.h")
SIGNATURE_WORDS = re.compile(r"signature|corpus|corpora|writer|scan|forger")


def layer_of(path: str) -> int | None:
    return next((at for at, layer in enumerate(LAYERS) if path.startswith(layer)), None)


def include_fault(path: str, layer: int, included: str) -> str | None:
    if ".." in Path(included).parts:
        return "includes start from the repository's root"
    # The wrappers of inline PTX have their host twins there.
    if path.startswith(DEVICE) and included.startswith("tools/emulator/"):
        return None
    other = layer_of(included)
    is_outside = included.startswith(("models/", "tools/", "tests/", "bench/", "examples/"))
    if is_outside if other is None else other > layer:
        return f"{LAYERS[layer]} may not include {included}"
    if path.startswith(LIBRARIES) and included.startswith(FLAG_LIBRARIES):
        return "only apps/ knows of flags"
    if path.startswith(("kernels/", "engine/")) and (
        included.startswith(SIGNATURE_LIBRARIES) or SIGNATURE_WORDS.search(included)
    ):
        return f"{LAYERS[layer]} knows nothing of signatures and their files"
    return None


def faults_in(path: str, text: str) -> Iterator[str]:
    """`path` starts from the repository's root."""
    layer = layer_of(path)
    if layer is None:
        if path.startswith("models/"):
            yield f"{path}: its folder has no place in LAYERS of tools/layering.py"
        return
    for number, line in enumerate(text.splitlines(), start=1):
        code = COMMENT_OR_STRING.sub("", line)
        fault = None
        if include := INCLUDE.match(line):
            fault = include_fault(path, layer, include[1])
        elif ASSEMBLY.search(code) and not path.startswith(DEVICE):
            fault = f"inline PTX and assembly belong in {DEVICE}"
        elif TERMINAL.search(code) and path.startswith(LIBRARIES):
            fault = "only apps/ uses the terminal"
        if fault:
            yield f"{path}:{number}: {fault}"


def main() -> int:
    faults = [fault for path in sys.argv[1:] for fault in faults_in(path, Path(path).read_text())]
    print(*faults or ["The layering holds."], sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
