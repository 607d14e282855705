"""Results as Markdown tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import mean

from .plan import Plan
from .rows import Row, Table
from .store import Result, Store

LEGEND = (
    "Figures are percentages on skilled forgeries and unseen writers. Beside an EER is its 95%"
    " interval over writers; with folds, figures are means and the range of the folds is given."
    " Images and time are those of one run's training, validation included. A row's name leads to"
    " its report."
)
QUICK_WARNING = (
    "**Synthetic check, not results.** Each row took at most one step on tiny synthetic corpora,"
    " whatever corpus its name gives."
)


@dataclass(frozen=True)
class Figures:
    """A row whose commands have all finished."""

    row: Row
    trained: list[Result]
    untrained: list[Result]


def rate(results: list[Result], key: str, *, random: bool = False) -> float | None:
    values = [(each.evaluation["random"] if random else each.evaluation)[key] for each in results]
    return None if None in values else float(100 * mean(values))


def percent(results: list[Result], key: str, *, random: bool = False) -> str:
    value = rate(results, key, random=random)
    return "" if value is None else f"{value:.1f}"


def eer_with_interval(results: list[Result]) -> str:
    eer = percent(results, "eer")
    if eer and len(results) > 1:
        folds = [100 * each.evaluation["eer"] for each in results]
        return f"{eer} (folds {min(folds):.1f} to {max(folds):.1f})"
    interval = results[0].evaluation["eer_interval"]
    return f"{eer} ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})" if interval else eer


def verdict(results: list[Result], target: float | None) -> str:
    eer = rate(results, "eer")
    if target is None or eer is None:
        return ""
    return f"{target:g}, {'met' if eer <= target + 1e-9 else 'missed'}"


def writers(results: list[Result], *shares: str) -> str:
    counts = "/".join(str(len(results[0].evaluation["writers"][share])) for share in shares)
    return counts if len(results) == 1 else f"{counts} x {len(results)} folds"


def of_training(results: list[Result], key: str) -> float:
    return float(mean(each.training[key] for each in results))


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} min"


COLUMNS: dict[str, Callable[[Figures], str]] = {
    "Test writers": lambda it: writers(it.trained, "test"),
    "Writers": lambda it: writers(it.trained, "train", "validation", "test"),
    "Paper": lambda it: it.row.paper,
    "Accuracy": lambda it: percent(it.trained, "accuracy"),
    "At the best test threshold": lambda it: percent(it.trained, "accuracy_at_best_test_threshold"),
    "EER": lambda it: eer_with_interval(it.trained),
    "AUC": lambda it: percent(it.trained, "auc"),
    "Must": lambda it: verdict(it.trained, it.row.must),
    "Goal": lambda it: verdict(it.trained, it.row.goal),
    "Random EER": lambda it: percent(it.trained, "eer", random=True),
    "Untrained accuracy": lambda it: percent(it.untrained, "accuracy"),
    "Untrained EER": lambda it: percent(it.untrained, "eer"),
    "Untrained random EER": lambda it: percent(it.untrained, "eer", random=True),
    "Images seen": lambda it: f"{of_training(it.trained, 'images'):,.0f}",
    "Time": lambda it: duration(of_training(it.trained, "seconds")),
}


def figures_of(plan: Plan, store: Store) -> Figures | None:
    results = [result for job in plan.jobs if (result := store.result(job))]
    if len(results) < len(plan.jobs):
        return None
    return Figures(plan.row, results[: len(plan.trained)], results[len(plan.trained) :])


def line_of(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def code(text: str) -> str:
    return "`" + text.replace("`", "'") + "`"


def machines(results: list[Result]) -> str:
    each = "{device}, {precision}, threads: {threads}"
    return "; ".join(sorted({each.format(**result.training["ran_on"]) for result in results}))


def commands_of(plan: Plan) -> str:
    job = plan.trained[0]
    evaluate = f"eval RUN {job.evaluate}".strip()
    return line_of([plan.row.name, code(f"train {job.train}"), code(evaluate)])


def render(
    table: Table, plans: list[Plan], store: Store, failures: dict[str, str], is_quick: bool
) -> str:
    # A step on synthetic data meets no target and reproduces no paper.
    hidden = {"Must", "Goal", "Paper"} if is_quick else set()
    columns = [column for column in table.columns if column not in hidden]
    lines = [line_of(["Row", *columns]), "|---" + "|--:" * len(columns) + "|"]
    remarks: list[str] = []
    shown: list[Result] = []
    for plan in plans:
        name = plan.row.name
        if figures := figures_of(plan, store):
            link = f"[{name}]({figures.trained[0].report.as_posix()})"
            lines.append(line_of([link, *(COLUMNS[column](figures) for column in columns)]))
            shown += figures.trained
            stops = [stop for each in figures.trained if (stop := each.training["stopped"])]
            remarks += [f"- {name}: {code(stop)}" for stop in stops]
            continue
        status = "not run yet"
        if absent := plan.absent(store.folders):
            status = f"not run: no {' or '.join(absent)}"
        elif plan.name in failures:
            status = "failed"
            remarks.append(f"- {name}: {code(failures[plan.name])}")
        cells = {columns[0]: status, "Paper": plan.row.paper}
        lines.append(line_of([name, *(cells.get(column, "") for column in columns)]))
    commands = ["| Row | Training (with folds, the first) | Evaluation |", "|---|---|---|"]
    paragraphs = [
        f"## {table.title}",
        QUICK_WARNING if is_quick else table.text,
        LEGEND + (f" Trained on: {machines(shown)}." if shown else ""),
        "\n".join(lines),
        "\n".join(remarks),
        "\n".join(commands + [commands_of(plan) for plan in plans]),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
