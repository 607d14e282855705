"""The peer benchmark's rows, as a table and as JSON."""

import json
import statistics
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from setups import SCAN_NETWORKS

START = time.monotonic()
MEAN = "scan mean"


def report_progress(text: str) -> None:
    print(f"[{time.monotonic() - START:4.0f} s] {text}", file=sys.stderr, flush=True)


@dataclass
class Row:
    model: str
    images: int
    engine: str
    precision: str
    setup: str
    task: str = "training"
    simd: str = "best"
    scans: str | None = None  # a file of preprocessed pixels, in place of random ones
    unfinished: str | None = "not begun"  # how far it came
    error: str | None = None
    seconds: float | None = None  # of one step: the median over the rounds
    images_per_second: float | None = None
    peak_bytes: int | None = None
    ratio: float | None = None
    memory_share: float | None = None

    @property
    def problem(self) -> str:
        """Rows are compared only within one of these."""
        return self.task + ("" if self.simd == "best" else f" with {self.simd.upper()}")

    def record(self, seconds: float, peak_bytes: int) -> None:
        self.unfinished = None
        self.seconds = seconds
        self.images_per_second = self.images / seconds
        self.peak_bytes = peak_bytes

    def fail(self, error: str) -> None:
        self.unfinished = None
        self.error = error

    def figures(self) -> str:
        if self.seconds is None or self.peak_bytes is None:
            return f"failed: {self.error}" if self.error else f"unfinished: {self.unfinished}"
        text = f"{self.seconds * 1e3:9.3f}{self.images_per_second:11.0f}"
        return text + f"{self.peak_bytes / 1e6:9.0f}" + (f"{self.ratio:7.2f}" if self.ratio else "")


@dataclass
class Results:
    device: str
    rows: list[Row]
    about: dict[str, str] = field(default_factory=dict)
    json_file: Path | None = None
    table_file: Path | None = None

    def rivals_of(self, row: Row) -> list[Row]:
        return [
            rival
            for rival in self.rows
            if rival.engine == "PyTorch" and rival.seconds
            if (rival.model, rival.problem) == (row.model, row.problem)
            if self.device == "cuda" or rival.precision == row.precision
        ]

    def table(self) -> str:
        width = max(len("set-up"), *(len(row.setup) for row in self.rows))
        lines = [", ".join(map(" ".join, {"device": self.device, **self.about}.items()))]
        for heading in dict.fromkeys((row.model, row.problem, row.images) for row in self.rows):
            lines += ["", "{}, {}, {} images a step".format(*heading)]
            lines.append(f"{'':14}{'set-up':{width}}  ms a step   images/s  peak MB  ratio")
            rows = [row for row in self.rows if (row.model, row.problem, row.images) == heading]
            for row in sorted(rows, key=self._place):
                lines.append(f"{row.engine:8}{row.precision:6}{row.setup:{width}}  {row.figures()}")
        lines += self._summary("Paraph's speed over PyTorch's fastest", "ratio")
        lines += self._summary("Paraph's peak memory over PyTorch's least", "memory_share")
        return "\n".join(lines)

    def overview(self, figure: str) -> dict[str, dict[str, float]]:
        """A figure of fused Paraph, by problem and precision and then by network."""
        lines: dict[str, dict[str, float]] = {}
        for row in self.rows:
            if row.setup == "fused" and (value := getattr(row, figure)):
                lines.setdefault(f"{row.problem}, {row.precision}", {})[row.model] = value
        for line in lines.values():
            if all(model in line for model in SCAN_NETWORKS):
                line[MEAN] = statistics.geometric_mean(line[model] for model in SCAN_NETWORKS)
        return lines

    def save(self) -> None:
        """Brings the ratios and both files up to date."""
        for row in self.rows:
            if row.seconds and row.peak_bytes and (rivals := self.rivals_of(row)):
                row.ratio = min(one.seconds for one in rivals if one.seconds) / row.seconds
                least_bytes = min(one.peak_bytes for one in rivals if one.peak_bytes)
                row.memory_share = row.peak_bytes / least_bytes
        report: dict[str, object] = {"device": self.device, **self.about}
        report["results"] = list(map(asdict, self.rows))
        report |= {"speed": self.overview("ratio"), "memory": self.overview("memory_share")}
        if self.json_file:
            self.json_file.write_text(json.dumps(report, indent=2) + "\n")
        if self.table_file:
            self.table_file.write_text(self.table() + "\n")

    def _summary(self, title: str, figure: str) -> list[str]:
        overview = self.overview(figure)
        columns = dict.fromkeys(name for line in overview.values() for name in line)
        lines = ["", title, f"{'':26}" + "".join(f"{name:>13}" for name in columns)]
        for label, line in overview.items():
            cells = (f"{line[name]:.2f}" if name in line else "-" for name in columns)
            lines.append(f"{label:26}" + "".join(f"{cell:>13}" for cell in cells))
        return lines if overview else []

    def _place(self, row: Row) -> tuple[str, float]:
        return "" if self.device == "cuda" else row.precision, row.seconds or float("inf")
