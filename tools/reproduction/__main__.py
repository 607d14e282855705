"""Trains and evaluates the rows of the accuracy tables, and writes the tables as Markdown."""

import argparse
import shutil
import signal
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from .markdown import figures_of, render
from .papers import PAPERS
from .plan import (
    EVALUATION_MINUTES,
    UNTRAINED_MINUTES,
    Arguments,
    Job,
    Plan,
    corpus_folders,
    full_plan,
    unhurried_plan,
)
from .program import CommandError, Program
from .quick import quick_plan, synth_flags, synthetic_folders
from .store import Store, write_whole
from .studies import STUDIES
from .targets import TARGETS

TABLES = [TARGETS, PAPERS, STUDIES]
BUILD_AND_RUN = Path(__file__).resolve().parents[1] / "run"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tools/reproduce", description=__doc__)
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument(
        "corpora", nargs="?", type=Path, metavar="CORPORA", help="holds BHSig260, CEDAR and so on"
    )
    data.add_argument("--quick", action="store_true", help="one step a row, on synthetic corpora")
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the same again goes on from there")
    add("--only", nargs="+", action="extend", metavar="ROWS", help="as in targets or '*/hindi'")
    extent = parser.add_mutually_exclusive_group().add_argument
    extent("--list", action="store_true", help="print the rows and their cost, and run nothing")
    extent("--unhurried", action="store_true", help="give the papers' rows their whole budgets")
    add("--paraph", default=BUILD_AND_RUN, metavar="FILE", help="default: built by tools/run")
    add("--device", help="passed to paraph")
    add("--threads", metavar="N", help="passed to paraph")
    return parser


def matches(plan: Plan, pattern: str) -> bool:
    return fnmatchcase(f"{plan.name}/", f"{pattern.lower().rstrip('/')}/*")


def list_rows(plans: list[Plan], store: Store, is_quick: bool) -> None:
    """A run's cost goes to the first row that needs it."""
    counted: set[Arguments | Job] = set()
    total = 0.0
    width = max(len(plan.name) for plan in plans)
    for plan in plans:
        if figures_of(plan, store):
            status = "done"
        elif is_quick:
            status = "seconds"
        elif absent := plan.absent(store.folders):
            status = "not run: no " + " or ".join(str(store.folders[name]) for name in absent)
        else:
            minutes = 0.0
            for job in plan.jobs:
                if job.train not in counted and not store.training(job.train):
                    minutes += plan.row.run.minutes if job in plan.trained else UNTRAINED_MINUTES
                if job not in counted and not store.result(job):
                    minutes += EVALUATION_MINUTES
                counted |= {job.train, job}
            total += minutes
            status = f"{minutes:5.1f} min"
        print(f"{plan.name:{width}}  {status}")
    if not is_quick:
        print(f"About {total:.0f} minutes remain on two cores.")


def synthesize(folders: dict[str, Path], program: Program) -> None:
    for name, flags in synth_flags().items():
        if not folders[name].exists():
            partial = folders[name].with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            program.run("synth", "--out", str(partial), *flags)
            partial.rename(folders[name])


def run_row(plan: Plan, store: Store, program: Program, errors: dict[Job, str]) -> str:
    """Returns what went wrong, if anything did."""
    for job in plan.jobs:
        try:
            if job not in errors:
                store.complete(job, program)
                continue
        except CommandError as error:
            errors[job] = str(error)
        return errors[job]
    return ""


def main(words: list[str]) -> int:
    parser = make_parser()
    options = parser.parse_args(words)
    out = options.out.resolve() / ("quick" if options.quick else "")
    folders = synthetic_folders(out) if options.quick else corpus_folders(options.corpora.resolve())
    if not options.quick and not any(folder.exists() for folder in folders.values()):
        parser.error(f"{options.corpora}: holds no corpus, such as BHSig260/Hindi or CEDAR")
    store = Store(out, folders)

    plan_for = quick_plan if options.quick else full_plan
    plans = {table.name: [plan_for(table, row) for row in table.rows] for table in TABLES}
    if options.unhurried and not options.quick:
        plans[PAPERS.name] = [unhurried_plan(PAPERS, row) for row in PAPERS.rows]
    everything = [plan for of_table in plans.values() for plan in of_table]
    patterns = options.only or ["*"]
    for pattern in patterns:
        if not any(matches(plan, pattern) for plan in everything):
            parser.error(f"--only {pattern}: no such rows; --list names them")
    chosen = [plan for plan in everything if any(matches(plan, each) for each in patterns)]
    if options.list:
        list_rows(chosen, store, options.quick)
        return 0

    path = shutil.which(options.paraph) or shutil.which(Path(options.paraph).absolute())
    if path is None:
        parser.error(f"--paraph {options.paraph}: no such program")
    given = {"--device": options.device, "--threads": options.threads}
    program = Program(Path(path).absolute(), [f"{k}={v}" for k, v in given.items() if v])
    failures: dict[str, str] = {}

    def write_tables() -> None:
        for table in TABLES:
            text = render(table, plans[table.name], store, failures, options.quick)
            write_whole(out / f"{table.name}.md", text)

    if options.quick:
        synthesize(folders, program)
    write_tables()
    errors: dict[Job, str] = {}
    for number, plan in enumerate(chosen, 1):
        absent = plan.absent(folders)
        status = f": not run, no {' or '.join(absent)}" if absent else ""
        print(f"[{number}/{len(chosen)}] {plan.name}{status}", file=sys.stderr, flush=True)
        if not absent and (error := run_row(plan, store, program, errors)):
            failures[plan.name] = error
        write_tables()
    for name, error in failures.items():
        print(f"{name} failed: {error}", file=sys.stderr)
    for table in TABLES:
        print(out / f"{table.name}.md")
    return 1 if failures else 0


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as nohup leaves it
            signal.signal(ending, signal.default_int_handler)
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        print("tools/reproduce: interrupted; the same command goes on from here", file=sys.stderr)
    except (CommandError, OSError) as failure:
        print(f"tools/reproduce: {failure}", file=sys.stderr)
    sys.exit(3)
