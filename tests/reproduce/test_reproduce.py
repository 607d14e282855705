"""tools/reproduce with the real program, on pen traces, which train in moments."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from reproduction import __main__ as cli
from reproduction.markdown import COLUMNS
from reproduction.plan import Arguments, corpus_folders, full_plan, unhurried_plan
from reproduction.rows import CORPUS_FOLDERS, Row, Run, Table

ROOT = Path(__file__).resolve().parents[2]
PARAPH = Path(os.environ.get("PARAPH_BUILD", ROOT / "build/release")) / "paraph"
FLAGS = ["--paraph", str(PARAPH), "--device", "cpu"]
OSVNET = "SVC2004 --model osvnet --split 50/25/25"


@pytest.fixture(scope="module")
def corpora(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("my corpora")
    size = ["--writers=8", "--genuine=6", "--forged=4"]
    subprocess.run([PARAPH, "synth", "--kind=pen", "--out", folder / "SVC2004", *size], check=True)
    return folder


class Tool:
    """Runs the tool on a table of the test's own."""

    def __init__(self, corpora: Path, out: Path, output: pytest.CaptureFixture[str]) -> None:
        self.corpora, self.out, self._output = corpora, out, output

    def run(self, rows: list[Row], *flags: str, status: int = 0) -> list[str]:
        """Returns the subcommands of `paraph` that it ran."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(cli, "TABLES", [Table("mine", "Mine", "Text.", list(COLUMNS), rows)])
            words = [str(self.corpora), "--out", str(self.out), *FLAGS, "--threads=1", *flags]
            assert cli.main(words) == status
        self.printed, progress = self._output.readouterr()
        return [line.split()[2] for line in progress.splitlines() if line.startswith("$ paraph")]

    def cells(self, name: str) -> dict[str, str]:
        lines = (self.out / "mine.md").read_text().splitlines()
        line = next(line for line in lines if line.startswith((f"| {name} ", f"| [{name}]")))
        return dict(zip(COLUMNS, line[2:-2].split(" | ")[1:], strict=True))

    def evaluations(self, pattern: str) -> list[dict[str, float]]:
        runs = sorted((self.out / "runs").glob(pattern))
        return [json.loads(subprocess.check_output([PARAPH, "eval", r, "--json"])) for r in runs]


@pytest.fixture
def tool(corpora: Path, tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> Tool:
    return Tool(corpora, tmp_path, capsys)


def test_rows_have_distinct_names_and_known_corpora() -> None:
    plans = [full_plan(table, row) for table in cli.TABLES for row in table.rows]
    assert len({plan.name for plan in plans}) == len(plans)
    named = {c for plan in plans for j in plan.jobs for c in j.train.corpora + j.evaluate.corpora}
    assert named == set(CORPUS_FOLDERS)


def test_the_order_of_flags_makes_no_other_command() -> None:
    arguments = Arguments.parse("Hindi  --references 5 --first")
    assert arguments == Arguments.parse("Hindi --first --references 5 ")
    words = arguments.words(corpus_folders(Path("/a b")))
    assert words == ["/a b/BHSig260/Hindi", "--first", "--references", "5"]


def test_an_unhurried_row_has_no_budget_of_its_own_but_keeps_its_baseline() -> None:
    plan = unhurried_plan(cli.PAPERS, Row("a", Run("Hindi --steps 5 --seed 1", 1)))
    assert [str(job.train) for job in plan.jobs] == ["Hindi --seed 1", "Hindi --seed 1 --steps 0"]


def test_cells_are_paraphs_figures(tool: Tool) -> None:
    run = Run("SVC2004 --model osvnet --steps 20", 1, folds=2)
    tool.run([Row("a", run, paper="77.7", must=100, goal=-1)])
    cells = tool.cells("a")
    trained, untrained = tool.evaluations("*steps-20-*"), tool.evaluations("*steps-0-*")
    for column, (first, second), key in [
        ("EER", trained, "eer"),
        ("Accuracy", trained, "accuracy"),
        ("At the best test threshold", trained, "accuracy_at_best_test_threshold"),
        ("Untrained EER", untrained, "eer"),
    ]:
        expected = 50 * (first[key] + second[key])
        assert float(cells[column].split()[0]) == pytest.approx(expected, abs=0.051)
    assert (cells["Must"], cells["Goal"], cells["Paper"]) == ("100, met", "-1, missed", "77.7")
    assert (cells["Writers"], cells["Images seen"]) == ("2/2/4 x 2 folds", "1,600")


def test_only_what_is_new_or_changed_runs(tool: Tool) -> None:
    run = Run(f"{OSVNET} --steps 2", 1)
    rows = [Row("a", run), Row("b", run, "--references 2")]
    assert tool.run(rows, "--only", "mine/a") == ["train", "eval"] * 2
    assert tool.cells("b")["Test writers"] == "not run yet"
    assert tool.run(rows) == ["eval"] * 2
    assert tool.run(rows) == []
    assert tool.run([Row("a", Run(f"{OSVNET} --steps 3", 1))]) == ["train", "eval"]
    assert tool.cells("a")["Images seen"] == "240"


def test_a_damaged_result_is_made_again(tool: Tool) -> None:
    rows = [Row("a", Run(f"{OSVNET} --steps 2", 1))]
    tool.run(rows)
    before = tool.cells("a")
    next(tool.out.glob("results/*steps-2-*/train.json")).write_text("{")
    assert tool.run(rows) == ["train", "eval"]
    assert tool.cells("a") == before


def test_absent_and_failed_rows_stop_no_others(tool: Tool) -> None:
    rows = [
        Row("absent", Run("MCYT", 1), paper="78"),
        Row("failed", Run(f"{OSVNET} --train-writers 99", 1)),
        Row("sound", Run(f"{OSVNET} --steps 2", 1)),
    ]
    tool.run(rows, status=1)
    assert [tool.cells(row.name)["Test writers"] for row in rows] == [
        "not run: no MCYT",
        "failed",
        "2",
    ]
    assert tool.cells("absent")["Paper"] == "78"


def test_a_run_that_collapses_is_scored_and_marked(tool: Tool) -> None:
    tool.run([Row("a", Run(f"{OSVNET} --steps 10 --learning-rate 1e4", 1))])
    assert tool.cells("a")["EER"]
    assert "- a: `paraph: training stopped at step" in (tool.out / "mine.md").read_text()


def test_a_shared_run_costs_once(tool: Tool) -> None:
    run = Run(OSVNET, minutes=10, folds=3)
    assert tool.run([Row("a", run), Row("b", run, "--first")], "--list") == []
    assert tool.printed.split()[:6] == ["mine/a", "30.9", "min", "mine/b", "0.6", "min"]
    assert list(tool.out.iterdir()) == []


@pytest.mark.parametrize("words", [["--only", "targets/nothing"], ["--paraph", "absent"]])
def test_bad_usage_is_named(tool: Tool, words: list[str]) -> None:
    command = [ROOT / "tools/reproduce", tool.corpora, "--out", tool.out, *words]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert " ".join(words) + ": no such" in result.stderr


def test_an_interrupted_run_goes_on(tool: Tool) -> None:
    script = f"""
import signal, sys
from reproduction import __main__ as cli
from reproduction.rows import Row, Run, Table
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
cli.TABLES[:] = [Table("mine", "", "", ["Time"], [Row("a", Run("{OSVNET} --steps 9999999", 1))])]
cli.main(sys.argv[1:])
"""
    command = [sys.executable, "-c", script, tool.corpora, "--out", tool.out, *FLAGS, "--threads=1"]
    notes = []
    for _ in range(2):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=ROOT / "tools") as it:
            assert it.stderr
            for line in it.stderr:
                notes.append(line)
                if "training osvnet" in line:
                    it.send_signal(signal.SIGINT)
        assert len(list(tool.out.glob("runs/*/resume.safetensors"))) == 1
    assert sum("resuming after step" in line for line in notes) == 1


@pytest.fixture
def folder() -> Iterator[Path]:
    """Unlike tmp_path it goes when its test ends, since the models take gigabytes."""
    with TemporaryDirectory() as name:
        yield Path(name)


def test_quick_runs_every_row(folder: Path) -> None:
    subprocess.run([ROOT / "tools/reproduce", "--quick", "--out", folder, *FLAGS], check=True)
    for table in cli.TABLES:
        text = (folder / "quick" / f"{table.name}.md").read_text()
        assert "Synthetic check, not results" in text
        for row in table.rows:
            report = text.partition(f"| [{row.name}](")[2].partition(")")[0]
            assert (folder / "quick" / report).is_file(), row.name
