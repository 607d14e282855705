#!/usr/bin/env python3
"""The wall time that twin-cnn takes to reach its paper's accuracy, on a CPU.

Paraph trains with its default recipe, and then PyTorch with the paper's, on the same writers.
docs/reproduce.md has the method.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from worker import KEEP_FREED_MEMORY

ROOT = Path(__file__).resolve().parents[2]
MOST_ATTEMPTS = 5


@dataclass
class Task:
    """What PyTorch's process is told. Times are time.monotonic()'s, which processes share."""

    folders: dict[str, list[str]]  # of each share's writers
    target: float
    precision: str
    threads: int
    seed: int
    pairs: int
    validate_every: int
    started: float
    deadline: float


@dataclass
class Outcome:
    seconds: float = 0
    steps: int = 0
    images: int = 0
    validations: int = 0
    accuracy: float = 0  # the best on the validation writers
    test_accuracy: float | None = None  # once the target is reached


def json_from(*command: object, **settings: Any) -> Any:
    words = [str(word) for word in command]
    result = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False, **settings)
    if result.returncode != 0:
        sys.exit(f"{' '.join(words[:2])}: failed with status {result.returncode}")
    return json.loads(result.stdout)


def time_paraph(options: argparse.Namespace, run: Path) -> tuple[Outcome, dict[str, list[str]]]:
    """A budget that falls short is doubled, and its time still counts."""
    backend = ["--device=cpu", f"--threads={options.threads}", f"--precision={options.precision}"]
    train = [options.paraph, "train", options.data, "--model=twin-cnn", f"--out={run}", *backend]
    train += ["--validations=1"]
    train += ["--overwrite", f"--seed={options.seed}", f"--split-seed={options.split_seed}"]
    outcome, started = Outcome(), time.monotonic()
    for attempt in range(MOST_ATTEMPTS):
        trained = json_from(*train, f"--steps={options.steps << attempt}", "--json")
        outcome.steps += trained["steps"]
        outcome.images += trained["images"]
        outcome.validations += len((run / "metrics.csv").read_text().splitlines()) - 1
        outcome.accuracy = 1 - trained["validation_eer"]
        if outcome.accuracy >= options.target / 100:
            evaluated = json_from(options.paraph, "eval", run, *backend, "--json")
            outcome.seconds = time.monotonic() - started
            outcome.test_accuracy = 1 - evaluated["eer"]
            return outcome, evaluated["writers"]
    sys.exit(f"Paraph reached only {outcome.accuracy:.1%}; raise --steps")


def time_pytorch(
    options: argparse.Namespace, writers: dict[str, list[str]], precision: str, limit: float
) -> Outcome:
    started = time.monotonic()
    task = Task(
        folders={
            share: [str(options.data / Path(name).name) for name in names]
            for share, names in writers.items()
        },
        target=options.target / 100,
        precision=precision,
        threads=options.threads,
        seed=options.seed,
        pairs=options.pairs,
        validate_every=options.validate_every,
        started=started,
        deadline=started + limit,
    )
    program = Path(__file__).with_name("paper_recipe.py")
    variables = os.environ | KEEP_FREED_MEMORY
    answer = json_from(sys.executable, program, input=json.dumps(asdict(task)), env=variables)
    return Outcome(**answer)


def summary(ours: Outcome, theirs: Outcome, target: float) -> str:
    lines = [
        "| | Wall time | Steps | Images | Validations | Validation accuracy | Test accuracy |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    for name, side in [("Paraph", ours), ("PyTorch, the paper's recipe", theirs)]:
        test = "stopped short" if side.test_accuracy is None else f"{side.test_accuracy:.1%}"
        lines.append(
            f"| {name} | {side.seconds:.1f} s | {side.steps} | {side.images:,} "
            f"| {side.validations} | {side.accuracy:.1%} | {test} |"
        )
    bound = "at least " if theirs.test_accuracy is None else ""
    ratio = theirs.seconds / ours.seconds
    lines += ["", f"To reach {target:g}%, PyTorch takes {bound}{ratio:.1f} times as long."]
    return "\n".join(lines)


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="BHSig260/Hindi, or a corpus from `paraph synth`")
    add("--target", type=float, default=78, help="the accuracy, in percent")
    add("--limit", type=float, default=12, help="PyTorch stops at this many times Paraph's time")
    add("--steps", type=count, default=60, help="Paraph's first budget")
    add("--pairs", type=count, default=128, help="in a step of PyTorch's")
    add("--validate-every", type=count, default=10, help="steps of PyTorch's")
    add("--precision", choices=["auto", "bf16", "f32"], default="auto", help="of both, by Paraph")
    add("--threads", type=count, default=len(os.sched_getaffinity(0)), help="of both")
    add("--seed", type=int, default=0, help="of weights and batches")
    add("--split-seed", type=int, default=0, help="of the 80/10/10 split")
    add("--paraph", type=Path, default=ROOT / "build/release/paraph", help="the program")
    options = parser.parse_args()
    if not 0 < options.target <= 100:
        parser.error(f"--target {options.target:g}: not a percentage")
    if not options.paraph.is_file():
        parser.error(f"{options.paraph}: no such program; tools/run builds it")
    if not options.data.is_dir():
        parser.error(f"{options.data}: no such folder")
    options.paraph = options.paraph.absolute()
    return options


def main() -> None:
    options = parse_options()
    # Neither side should pay for filling the page cache.
    for path in filter(Path.is_file, options.data.rglob("*")):
        path.read_bytes()
    subprocess.run([sys.executable, "-c", "import PIL.Image, torch._dynamo"], check=True)
    with TemporaryDirectory() as run:
        ours, writers = time_paraph(options, Path(run))
        precision = json.loads(Path(run, "run.json").read_bytes())["ran_on"]["precision"]
    theirs = time_pytorch(options, writers, precision, options.limit * ours.seconds)
    shares = "/".join(str(len(writers[share])) for share in ("train", "validation", "test"))
    print(f"{options.data}: {shares} writers, {precision}, threads: {options.threads}\n")
    print(summary(ours, theirs, options.target))


if __name__ == "__main__":
    main()
