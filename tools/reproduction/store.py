"""The output folder: runs, and a JSON file for each command that has finished."""

import csv
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .plan import Arguments, Job, file_name
from .program import CommandError, Program

Json = dict[str, Any]

# How `paraph train` reports a run that diverged or collapsed.
STOPPED = "training stopped at step"


def write_whole(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def read_json(path: Path) -> Json | None:
    """A damaged file counts as absent, so its command runs again."""
    try:
        content: Json = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return content


@dataclass(frozen=True)
class Result:
    training: Json
    evaluation: Json
    report: Path  # from the output folder


@dataclass(frozen=True)
class Store:
    out: Path
    folders: dict[str, Path]  # of the corpora

    def result(self, job: Job) -> Result | None:
        training, evaluation = self.training(job.train), read_json(self._evaluation_file(job))
        if training is None or evaluation is None:
            return None
        report = self._evaluation_file(job).with_suffix(".html").relative_to(self.out)
        return Result(training, evaluation, report)

    def training(self, train: Arguments) -> Json | None:
        return read_json(self._results(train) / "train.json")

    def complete(self, job: Job, program: Program) -> None:
        if self.result(job):
            return
        run = self.out / "runs" / file_name(job.train, self.folders)
        if not (self.training(job.train) and (run / "model.safetensors").exists()):
            self._train(job.train, run, program)
        file = self._evaluation_file(job)
        words = ["eval", str(run), *job.evaluate.words(self.folders), *program.backend_flags]
        output = program.run(*words, "--report", str(file.with_suffix(".html")), "--json")
        write_whole(file, json.dumps({"command": words, **json.loads(output)}, indent=2))

    def _train(self, train: Arguments, run: Path, program: Program) -> None:
        words = ["train", *train.words(self.folders), *program.backend_flags]
        resume = ["--resume"] if (run / "run.json").exists() else []
        stopped = ""
        try:
            program.run(*words, "--out", str(run), *resume)
        except CommandError as error:
            # A recipe that diverges is a finding, and its best weights are still scored.
            if STOPPED not in str(error) or not (run / "model.safetensors").exists():
                raise
            stopped = str(error)
        with (run / "metrics.csv").open(newline="") as file:
            last = list(csv.DictReader(file))[-1]
        record = json.loads((run / "run.json").read_bytes())
        training = {
            "command": words,
            "images": int(last["images"]),
            "seconds": float(last["seconds"]),
            "stopped": stopped,
            "ran_on": record["ran_on"],
            "settings": record["settings"],
        }
        write_whole(self._results(train) / "train.json", json.dumps(training, indent=2))

    def _results(self, train: Arguments) -> Path:
        return self.out / "results" / file_name(train, self.folders)

    def _evaluation_file(self, job: Job) -> Path:
        return self._results(job.train) / f"eval-{file_name(job.evaluate, self.folders)}.json"
