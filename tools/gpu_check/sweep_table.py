"""The sweep's entries as the tables from which defaults are set."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]

SOUND = ("passed", "reference")
STATUSES = (*SOUND, "wrong", "hung", "crashed", "abandoned")

# The bars, which hold for a launch that takes longer than this.
LONG_SECONDS = 20e-6
OF_CUDNN = 0.9
OF_CUDNN_ON_ONE_CHANNEL = 1.0
OF_COPY = 0.8
# Below this gain, another variant is not worth a change of default.
LEAST_GAIN = 0.03


def name_of(entry: Row) -> str:
    return " ".join(entry[key] for key in ("model", "shape", "kernel", "variant"))


@dataclass(frozen=True)
class Launch:
    """One kernel on one shape, with a timed default."""

    default: Row
    timed: list[Row]
    ceilings: Row

    @property
    def seconds(self) -> float:
        return float(self.default["seconds"])

    @property
    def best(self) -> Row:
        """The default, unless a sound variant of ours beats it by more than noise."""
        sound = (entry for entry in self.timed if entry["status"] in SOUND)
        ours = (entry for entry in sound if entry["variant"] != "cudnn")
        best = min(ours, key=lambda entry: entry["seconds"], default=self.default)
        noise = max(LEAST_GAIN, best["spread"], self.default["spread"])
        return best if best["seconds"] < (1 - noise) * self.seconds else self.default

    @property
    def of_cudnn(self) -> float | None:
        times = [entry["seconds"] for entry in self.timed if entry["variant"] == "cudnn"]
        return times[0] / self.seconds if times else None

    @property
    def of_copy(self) -> float | None:
        """Only for a launch that memory bounds."""
        moving: float = self.default["bytes"] / self.ceilings["bytes_per_second"]
        is_bound = moving > self.default["flops"] / self.ceilings["flops_per_second"]
        return moving / self.seconds if is_bound else None

    @property
    def verdict(self) -> str:
        """Empty where no bar applies."""
        if self.default["status"] not in SOUND:
            return "WRONG"
        if self.seconds <= LONG_SECONDS:
            return ""
        if not self.default["kernel"].startswith("conv_"):
            return "" if self.of_copy is None else "met" if self.of_copy >= OF_COPY else "MISSED"
        if self.of_cudnn is None:
            return "no cuDNN"
        is_grey = any(entry["variant"].startswith("one_channel") for entry in self.timed)
        bar = OF_CUDNN_ON_ONE_CHANNEL if is_grey else OF_CUDNN
        return "met" if self.of_cudnn >= bar else "MISSED"

    def cells(self) -> list[str]:
        best = self.best
        return [
            *(self.default[key] for key in ("model", "shape", "kernel", "variant")),
            f"{self.seconds * 1e6:.1f}",
            *(["", ""] if best is self.default else [best["variant"], microseconds([best])]),
            "" if self.of_cudnn is None else f"{self.of_cudnn:.2f}",
            "" if self.of_copy is None else f"{self.of_copy:.0%}",
            self.verdict,
        ]


def microseconds(entries: list[Row]) -> str:
    return f"{sum(entry['seconds'] for entry in entries) * 1e6:.1f}"


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def launches_of(entries: list[Row], ceilings: Row) -> list[Launch]:
    timed = defaultdict(list)
    for entry in entries:
        if "seconds" in entry:
            timed[entry["model"], entry["shape"], entry["kernel"]].append(entry)
    return [
        Launch(entry, variants, ceilings)
        for variants in timed.values()
        for entry in variants
        if entry["is_default"]
    ]


def speed_table(entries: list[Row], ceilings: Row) -> list[str]:
    """The long launches and those with a better variant, and then each network in a line."""
    launches = launches_of(entries, ceilings)
    rows = [
        ["network", "shape", "kernel", "default", "us", "best", "us", "x cuDNN", "of copy", "bar"]
    ]
    rows += [
        launch.cells()
        for launch in launches
        if launch.seconds > LONG_SECONDS or launch.best is not launch.default
    ]
    totals = [["network", "launches", "defaults, us", "best, us", "bars met", "missed", "no cuDNN"]]
    for model in dict.fromkeys(launch.default["model"] for launch in launches):
        own = [launch for launch in launches if launch.default["model"] == model]
        verdicts = Counter(launch.verdict for launch in own)
        sums = [microseconds([one.default for one in own]), microseconds([one.best for one in own])]
        counts = (str(verdicts[verdict]) for verdict in ("met", "MISSED", "no cuDNN"))
        totals.append([model, str(len(own)), *sums, *counts])
    copy, product = ceilings["bytes_per_second"] / 1e9, ceilings["flops_per_second"] / 1e12
    heading = f"Measured ceilings: {copy:.0f} GB/s, {product:.0f} TFLOP/s"
    return [heading, *aligned(rows), "", *aligned(totals)]


def check_table(entries: list[Row]) -> list[str]:
    counts = Counter((entry["model"], entry["status"]) for entry in entries)
    models = dict.fromkeys(model for model, _ in counts)
    rows = [[model, *(str(counts[model, status]) for status in STATUSES)] for model in models]
    return aligned([["variants", *STATUSES], *rows])
