"""The peer benchmark's rows, as a table and as JSON."""

import json
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

START = time.monotonic()


def report_progress(text: str) -> None:
    print(f"[{time.monotonic() - START:4.0f} s] {text}", file=sys.stderr, flush=True)


@dataclass
class Row:
    model: str
    images: int
    engine: str
    precision: str
    setup: str
    unfinished: str | None = "not begun"  # how far it came
    error: str | None = None
    seconds: float | None = None  # of one step: the median over the repetitions
    images_per_second: float | None = None
    peak_bytes: int | None = None
    ratio: float | None = None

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

    def rivals_of(self, row: Row) -> list[float]:
        return [
            rival.seconds
            for rival in self.rows
            if rival.engine == "PyTorch" and rival.model == row.model and rival.seconds
            if self.device == "cuda" or rival.precision == row.precision
        ]

    def table(self) -> str:
        width = max(len("set-up"), *(len(row.setup) for row in self.rows))
        lines = [", ".join(map(" ".join, {"device": self.device, **self.about}.items()))]
        for model, images in {row.model: row.images for row in self.rows}.items():
            lines += ["", f"{model}, {images} images a step"]
            lines.append(f"{'':14}{'set-up':{width}}  ms a step   images/s  peak MB  ratio")
            rows = [row for row in self.rows if row.model == model]
            for row in sorted(rows, key=self._place):
                lines.append(f"{row.engine:8}{row.precision:6}{row.setup:{width}}  {row.figures()}")
        return "\n".join(lines)

    def save(self) -> None:
        """Brings the ratios and both files up to date."""
        for row in self.rows:
            if row.seconds and (rivals := self.rivals_of(row)):
                row.ratio = min(rivals) / row.seconds
        report = {"device": self.device, **self.about, "results": list(map(asdict, self.rows))}
        if self.json_file:
            self.json_file.write_text(json.dumps(report, indent=2) + "\n")
        if self.table_file:
            self.table_file.write_text(self.table() + "\n")

    def _place(self, row: Row) -> tuple[str, float]:
        return "" if self.device == "cuda" else row.precision, row.seconds or float("inf")
