"""What a table is made of. targets.py, papers.py and studies.py hold the tables themselves."""

from dataclasses import dataclass

# Where each corpus lies in CORPORA. Rows call them by these names.
CORPUS_FOLDERS = {
    "Bengali": "BHSig260/Bengali",
    "Hindi": "BHSig260/Hindi",
    "CEDAR": "CEDAR",
    "Kaggle30": "Kaggle30",
    "GPDS": "GPDS",
    "SigComp2011": "SigComp2011",
    "4NSigComp2010": "4NSigComp2010",
    "4NSigComp2012": "4NSigComp2012",
    "Synthetic": "synthetic",
    "SVC2004": "SVC2004",
    "MCYT": "MCYT",
}
PEN_CORPORA = {"SVC2004", "MCYT"}


@dataclass(frozen=True)
class Run:
    train: str  # the arguments of `paraph train`: corpora, then flags
    minutes: float  # an estimate for two cores; with folds, of one of them
    folds: int = 0


@dataclass(frozen=True)
class Row:
    name: str
    run: Run
    evaluate: str = ""  # the arguments of `paraph eval RUN`
    paper: str = ""  # the source's figure
    must: float | None = None  # EER in percent
    goal: float | None = None


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    text: str
    columns: list[str]  # keys of markdown.COLUMNS
    rows: list[Row]
