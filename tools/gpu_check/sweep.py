"""Runs kernel_sweep on each network, and starts it again after each variant that ends it."""

import json
import signal
from pathlib import Path

from gpu_check.runner import Runner
from gpu_check.sweep_table import SOUND, Row, check_table, name_of, speed_table


def sweep_model(runner: Runner, model: str, journal: Path) -> None:
    """Every restart has one more entry to leave out, so this ends."""
    running = journal.with_name(f"{journal.name}.running")
    flags = ["--model", model, "--journal", str(journal), "--hang", str(runner.hang_seconds)]
    while (ending := runner.attempt([runner.build.folder / "kernel_sweep", *flags])).status != 0:
        if ending.status is None or not running.exists():
            runner.fail(f"the sweep of {model} is unfinished: {ending}", ending.errors)
            running.unlink(missing_ok=True)
            return
        lost = json.loads(running.read_text())
        lost["status"] = "hung" if ending.status == -signal.SIGALRM else "crashed"
        lost["output"] = f"{ending}\n{ending.errors}".strip()
        with journal.open("a") as file:
            print(json.dumps(lost), file=file)
        running.unlink()


def fault_of(entry: Row) -> str:
    if entry["status"] != "wrong":
        return str(entry["status"])
    size = "a value that is not finite" if entry["error"] is None else f"{entry['error']:.1e}"
    return f"wrong, off {entry['against']} by {size}"


def sweep(runner: Runner) -> None:
    journal = runner.scratch / "sweep.jsonl"
    for model in runner.models():
        sweep_model(runner, model, journal)
    if not journal.exists():
        return
    ceilings, *lines = map(json.loads, journal.read_text().splitlines())
    # A variant can pass its check, and fail later when the step needs it.
    entries: list[Row] = list({name_of(line): line for line in lines}.values())
    for entry in entries:
        if entry["status"] not in SOUND:
            runner.fail(f"{name_of(entry)}: {fault_of(entry)}", entry.get("output", ""))

    runner.results["precision"] = ceilings.pop("precision")
    runner.results["entries"] = entries
    if runner.build.emulated:
        for entry in entries:
            entry.pop("seconds", None)
            entry.pop("spread", None)
        runner.results["table"] = ["Emulated: checks only, and no timings", *check_table(entries)]
    else:
        runner.results["ceilings"] = ceilings
        runner.results["table"] = [*speed_table(entries, ceilings), "", *check_table(entries)]
