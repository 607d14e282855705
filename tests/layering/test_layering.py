"""tools/layering.py must catch each planted line, and let its lawful neighbour pass."""

import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = Path(__file__).resolve().parents[2] / "tools/layering.py"


@pytest.mark.parametrize(
    ("file", "line", "fault"),
    [
        ("kernels/lrn/a.cu", '#include "engine/tensor.h"', "may not include engine/"),
        ("engine/a.h", '#include "kernels/variant.h"', None),
        ("engine/a.h", "# include <models/data/text.h>", "may not include models/"),
        ("engine/a.h", '#include "../models/data/text.h"', "start from the repository's root"),
        ("models/run/a.h", '#include "models/evaluation/metrics.h"', "may not include"),
        ("models/evaluation/a.h", '#include "models/run/model.h"', None),
        ("models/audit/a.h", '#include "apps/terminal.h"', "may not include apps/"),
        ("models/new/a.h", "", "has no place"),
        ("apps/a.cpp", '#include "tests/devices.h"', "may not include tests/"),
        ("kernels/lrn/a.cu", '#include "tools/emulator/ptx.h"', "may not include tools/"),
        ("kernels/device/a.cuh", '#include "tools/emulator/ptx.h"', None),
        ("kernels/lrn/a.cu", 'asm volatile("bar.sync 0;");', "inline PTX"),
        ("kernels/device/a.cuh", 'asm volatile("bar.sync 0;");', None),
        ("engine/a.cpp", "#include <png.h>", "nothing of signatures"),
        ("engine/a.cpp", '#include "engine/signature.h"', "nothing of signatures"),
        ("models/data/a.cpp", "#include <CLI/CLI.hpp>", "flags"),
        ("models/data/a.cpp", 'fmt::print("{}", 1);', "terminal"),
        ("models/data/a.cpp", 'note("stderr");  // not std::cout', None),
        ("apps/a.cpp", 'fmt::print("{}", 1);', None),
    ],
)
def test_planted_line(tmp_path: Path, file: str, line: str, fault: str | None) -> None:
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"#pragma once\n{line}\n")
    command = [sys.executable, str(PROGRAM), file]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == (1 if fault else 0), result.stderr
    assert (fault or "The layering holds") in result.stdout
