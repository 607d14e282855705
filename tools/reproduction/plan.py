"""From a row to the commands that give its figures."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from .rows import CORPUS_FOLDERS, Row, Table

# These do not touch a network that takes no step, so runs that differ in them share a baseline.
TRAINING_ONLY = dict.fromkeys(
    ["--epochs", "--batch", "--optimizer", "--learning-rate", "--validations"]
)
UNTRAINED_MINUTES = 0.1
EVALUATION_MINUTES = 0.1


@dataclass(frozen=True)
class Arguments:
    """Corpora by name, and flags in one order, so that equal commands compare equal."""

    corpora: tuple[str, ...]
    flags: tuple[tuple[str, str], ...]

    @staticmethod
    def parse(text: str) -> "Arguments":
        corpora, *flags = re.split(r"(?=--)", text)
        pairs = [(flag.split()[0], " ".join(flag.split()[1:])) for flag in flags]
        return Arguments(tuple(corpora.split()), tuple(sorted(pairs)))

    def changed(self, changes: dict[str, str | None]) -> "Arguments":
        """None removes a flag."""
        flags = {**dict(self.flags), **changes}
        kept = [(flag, value) for flag, value in flags.items() if value is not None]
        return Arguments(self.corpora, tuple(sorted(kept)))

    def words(self, folders: dict[str, Path]) -> list[str]:
        paths = [str(folders[corpus]) for corpus in self.corpora]
        return paths + [word for pair in self.flags for word in pair if word]

    def __str__(self) -> str:
        return " ".join(self.words({corpus: Path(corpus) for corpus in self.corpora}))


@dataclass(frozen=True)
class Job:
    """One `paraph train`, and one `paraph eval` of its run."""

    train: Arguments
    evaluate: Arguments


@dataclass(frozen=True)
class Plan:
    name: str
    row: Row
    trained: list[Job]  # one a fold
    untrained: list[Job]

    @property
    def jobs(self) -> list[Job]:
        return self.trained + self.untrained

    def absent(self, folders: dict[str, Path]) -> list[str]:
        job = self.trained[0]
        needed = dict.fromkeys(job.train.corpora + job.evaluate.corpora)
        return [corpus for corpus in needed if not folders[corpus].exists()]


def plan_of(table: Table, row: Row, train: Arguments, evaluate: Arguments, folds: int) -> Plan:
    runs = [train.changed({"--fold": f"{fold + 1}/{folds}"}) for fold in range(folds)] or [train]
    has_baseline = "Untrained EER" in table.columns
    baselines = [run.changed({**TRAINING_ONLY, "--steps": "0"}) for run in runs if has_baseline]
    return Plan(
        f"{table.name}/{row.name}",
        row,
        [Job(run, evaluate) for run in runs],
        [Job(run, evaluate) for run in baselines],
    )


def full_plan(table: Table, row: Row) -> Plan:
    train, evaluate = Arguments.parse(row.run.train), Arguments.parse(row.evaluate)
    return plan_of(table, row, train, evaluate, row.run.folds)


def unhurried_plan(table: Table, row: Row) -> Plan:
    """The recipe's own budget takes the place of the row's steps."""
    train = Arguments.parse(row.run.train).changed({"--steps": None})
    return plan_of(table, row, train, Arguments.parse(row.evaluate), row.run.folds)


def corpus_folders(corpora: Path) -> dict[str, Path]:
    return {name: corpora / folder for name, folder in CORPUS_FOLDERS.items()}


def file_name(arguments: Arguments, folders: dict[str, Path]) -> str:
    """Readable, and different for every command, so that a changed row finds no old result."""
    digest = hashlib.sha256(repr(arguments.words(folders)).encode()).hexdigest()[:8]
    return "-".join([*re.findall(r"\w+", str(arguments)), digest])
