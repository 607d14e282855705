"""The rows at the smallest size that still takes their path through `paraph`."""

from dataclasses import replace
from pathlib import Path

from .plan import Arguments, Plan, plan_of
from .rows import PEN_CORPORA, Row, Table

# The most corpora in one row. Six genuine signatures leave a query beside five references.
STAND_INS = {"scan": 4, "pen": 1}
SIZE = ["--writers", "8", "--genuine", "6", "--forged", "2"]
FOLDS = 2
TRAINING_WRITERS = 2


def stand_in(kind: str, index: int) -> str:
    return f"synthetic-{kind}-{index + 1}"


def synth_flags() -> dict[str, list[str]]:
    return {
        stand_in(kind, index): [*SIZE, "--kind", kind, "--seed", str(index)]
        for kind, count in STAND_INS.items()
        for index in range(count)
    }


def synthetic_folders(out: Path) -> dict[str, Path]:
    return {name: out / "corpora" / name for name in synth_flags()}


def shrunk(train: Arguments, has_folds: bool) -> Arguments:
    flags = dict(train.flags)
    changes: dict[str, str | None] = {"--batch": "2", "--split": None if has_folds else "50/25/25"}
    if "--epochs" in flags:
        changes["--epochs"] = "0.001"
    elif flags.get("--steps") != "0":
        changes["--steps"] = "1"
    if "--train-writers" in flags:
        changes["--train-writers"] = str(min(int(flags["--train-writers"]), TRAINING_WRITERS))
    return train.changed(changes)


def quick_plan(table: Table, row: Row) -> Plan:
    """Stand-ins go by a corpus's place in the row, so rows that differ only in data share runs."""
    train, evaluate = Arguments.parse(row.run.train), Arguments.parse(row.evaluate)
    places = list(dict.fromkeys(train.corpora + evaluate.corpora))
    kind = "pen" if places[0] in PEN_CORPORA else "scan"

    def synthetic(arguments: Arguments) -> Arguments:
        names = tuple(stand_in(kind, places.index(corpus)) for corpus in arguments.corpora)
        return replace(arguments, corpora=names)

    folds = min(row.run.folds, FOLDS)
    return plan_of(table, row, synthetic(shrunk(train, folds > 0)), synthetic(evaluate), folds)
