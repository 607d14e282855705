"""Packs a build for a GPU host that has no network and no development packages."""

import json
import lzma
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from gpu_check.build import ROOT, Build, SetupError, output_of

MANIFEST = "bundle.json"
PROGRAMS = "programs.tar.xz"
BUILD_FOLDER = "build/release"
SOURCES = ["tools/gpu-check", "tools/gpu_check", "tools/twins", "tests/kernels/fixtures"]
MOST_BYTES = 35_000_000

# The C++ runtime stays behind with glibc, since a copy would ask for the builder's glibc.
HOST_LIBRARIES = re.compile(r"lib(c|m|mvec|dl|rt|pthread|stdc\+\+|gcc_s|cu\w+|nv[\w-]+)\.so")


def carried_libraries(program: Path) -> dict[str, str]:
    found = re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", program))
    return {name: path for name, path in found if not HOST_LIBRARIES.match(name)}


def pack_programs(build: Build, staging: Path, archive: Path) -> None:
    (staging / "lib").mkdir(parents=True)
    for program in build.programs():
        if not program.is_file():
            raise SetupError(f"{program}: not built")
        subprocess.run(["strip", "-o", staging / program.name, program], check=True)
        for name, path in carried_libraries(program).items():
            shutil.copyfile(path, staging / "lib" / name)
    # Every program holds the same kernels. A window wider than a program stores them once.
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 64 << 20}]
    with (
        lzma.open(archive, "wb", filters=filters) as stream,
        tarfile.open(fileobj=stream, mode="w") as tar,
    ):
        tar.add(staging, BUILD_FOLDER)


def write_bundle(build: Build, file: Path) -> None:
    if not build.architectures and not build.emulated:
        raise SetupError(f"{build.folder}: built without the CUDA Toolkit")
    manifest = {key: value for key, value in vars(build).items() if key != "folder"}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        pack_programs(build, scratch / "staging", scratch / PROGRAMS)
        (scratch / MANIFEST).write_text(json.dumps(manifest))
        with tarfile.open(file, "w:gz") as tar:
            for part in (MANIFEST, PROGRAMS):
                tar.add(scratch / part, f"paraph-gpu-check/{part}")
            for part in SOURCES:
                tar.add(
                    ROOT / part,
                    f"paraph-gpu-check/{part}",
                    filter=lambda member: None if "__pycache__" in member.name else member,
                )
    size = file.stat().st_size
    cards = "the emulator" if build.emulated else f"architectures {build.architectures}"
    print(f"{file}: {size / 1e6:.1f} MB, for {cards}")
    if size > MOST_BYTES:
        raise SetupError(f"{file}: over {MOST_BYTES / 1e6:.0f} MB; build for fewer architectures")


def is_bundle() -> bool:
    return (ROOT / MANIFEST).is_file()


def unpack_bundle() -> Build:
    shutil.rmtree(ROOT / BUILD_FOLDER, ignore_errors=True)
    with tarfile.open(ROOT / PROGRAMS) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)  # absent from old Pythons
        tar.extractall(ROOT)
    return Build(ROOT / BUILD_FOLDER, **json.loads((ROOT / MANIFEST).read_text()))
