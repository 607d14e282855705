"""The sweep on the emulator, with sound variants and with planted ones, and its table's bars."""

import json
import subprocess
from pathlib import Path
from typing import Any

from gpu_check.build import ROOT
from gpu_check.sweep_table import SOUND, Row, launches_of, name_of, speed_table

BUILD = ROOT / "build/emulated"


def run_sweep(folder: Path, program: str, *flags: str) -> tuple[int, str, Any]:
    """In a copy of the build where `program` is the sweep."""
    for name in ("CMakeCache.txt", "paraph", "kernels_test", "engine_test"):
        (folder / name).symlink_to(BUILD / name)
    (folder / "kernel_sweep").symlink_to(BUILD / program)
    report = folder / "report.json"
    command = [str(ROOT / "tools/gpu-check"), "sweep", "--emulated", "--build", str(folder)]
    ended = subprocess.run([*command, "--out", str(report), *flags], capture_output=True, text=True)
    stage = json.loads(report.read_text())["stages"]["sweep"] if report.exists() else None
    return ended.returncode, ended.stdout + ended.stderr, stage


def test_a_fault_costs_only_its_own_entry(tmp_path: Path) -> None:
    for name in ("sound", "planted"):
        (tmp_path / name).mkdir()
    status, output, sound = run_sweep(tmp_path / "sound", "kernel_sweep", "--model", "osvnet")
    assert status == 0, output
    assert "Emulated" in output
    entries = sound["results"]["entries"]
    assert {"tiled", "mma", "mma_128x32_s4", "wgmma_384x32x32"} <= {e["variant"] for e in entries}
    assert not any("seconds" in entry for entry in entries)

    flags = ["--model", "osvnet", "--hang", "3"]
    status, output, planted = run_sweep(tmp_path / "planted", "planted_sweep", *flags)
    assert status == 1, output
    found = planted["results"]["entries"]
    assert {name_of(e) for e in found if e["status"] in SOUND} == set(map(name_of, entries))

    def statuses(variant: str) -> list[str]:
        return [entry["status"] for entry in found if entry["variant"] == variant]

    assert statuses("hangs") == ["hung"]
    assert statuses("crashes")[:4] == ["crashed"] * 3 + ["abandoned"]
    assert set(statuses("faults")) == {"crashed"}
    assert set(statuses("writes_nothing")) == set(statuses("writes_zeros")) == {"wrong"}
    assert "finite_check hangs: hung" in output
    assert "writes_zeros: wrong, off " in output
    assert any("a planted fault" in failure["output"] for failure in planted["failures"])


def test_the_time_limit_keeps_what_was_found(tmp_path: Path) -> None:
    flags = ["--model", "osvnet", "--hang", "600", "--limit", "6"]
    status, output, stage = run_sweep(tmp_path, "planted_sweep", *flags)
    assert status == 1
    assert "the sweep of osvnet is unfinished" in output
    assert stage["results"]["entries"]


def test_an_unknown_network_is_refused_at_once(tmp_path: Path) -> None:
    status, output, stage = run_sweep(tmp_path, "kernel_sweep", "--model", "osv")
    assert (status, stage) == (2, None)
    assert "osvnet" in output


# A microsecond moves a megabyte, or does 100 MFLOP.
CEILINGS = {"bytes_per_second": 1e12, "flops_per_second": 1e14}


def made_up(kernel: str, megabytes: float, megaflop: float, **microseconds: float) -> list[Row]:
    """The first variant is the default."""
    launch = {"model": "net", "shape": "layer", "kernel": kernel, "status": "passed", "spread": 0}
    launch |= {"bytes": megabytes * 1e6, "flops": megaflop * 1e6}
    return [
        launch | {"variant": variant, "seconds": time * 1e-6, "is_default": place == 0}
        for place, (variant, time) in enumerate(microseconds.items())
    ]


def test_bars() -> None:
    for entries, verdict in [
        (made_up("conv_forward", 1, 5000, wgmma=100, cudnn=91), "met"),
        (made_up("conv_forward", 1, 5000, wgmma=100, mma=50, cudnn=89), "MISSED"),
        (made_up("conv_forward", 90, 1, one_channel_mma=100, cudnn=99), "MISSED"),
        (made_up("conv_forward", 1, 5000, wgmma=100), "no cuDNN"),
        (made_up("conv_forward", 1, 5000, wgmma=19, cudnn=5), ""),
        (made_up("add", 81, 1, tiled=100), "met"),
        (made_up("add", 79, 1, tiled=100), "MISSED"),
        (made_up("dense_forward", 1, 5000, cublas=100), ""),
    ]:
        assert [launch.verdict for launch in launches_of(entries, CEILINGS)] == [verdict], entries


def test_the_table_names_a_better_variant_of_ours() -> None:
    entries = made_up("conv_forward", 1, 5000, wgmma=100, wgmma_s3=80, mma=70, cudnn=50)
    entries[2]["status"] = "wrong"
    entries += made_up("add", 90, 1, tiled=100, plain=99)
    entries += made_up("invert", 1, 1, tiled=5, plain=9)
    table = [" ".join(line.split()) for line in speed_table(entries, CEILINGS)]
    assert table[2:5] == [
        "net layer conv_forward wgmma 100.0 wgmma_s3 80.0 0.50 MISSED",
        "net layer add tiled 100.0 90% met",
        "",
    ]
    assert table[-1] == "net 3 205.0 185.0 1 1 0"
