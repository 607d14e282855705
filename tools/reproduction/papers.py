"""Each paper's figure beside ours, under the paper's recipe and under `best`."""

from .rows import Row, Run, Table


def both_recipes(
    name: str,
    paper: str,
    train: str,
    steps: tuple[int, int],
    minutes: float,
    as_published: str = "--recipe paper",
    folds: int = 0,
    best: str = "",
) -> list[Row]:
    """`steps` are for the source's recipe and for `best`, and each takes about `minutes`."""
    flags = {"paper": f"{as_published} --steps {steps[0]}", "best": f"{best} --steps {steps[1]}"}
    return [
        Row(f"{name}/{recipe}", Run(f"{train} {each}", minutes, folds), paper=paper)
        for recipe, each in flags.items()
    ]


EIGHTY_WRITERS = "--recipe paper --train-writers 80"
TWIN_CNN = "--model twin-cnn"
TSSN = "--model tssn --split 55/5/40"
LAST = "--validations 1"  # two or three writers are too few to choose a checkpoint
IDN = "--model idn --split"
SIGNET = "--model signet --split"

# fmt: off
ROWS = [
    *both_recipes("twin-cnn/hindi", "78", f"Hindi {TWIN_CNN}", (270, 1200), 2, EIGHTY_WRITERS),
    *both_recipes("twin-cnn/bengali", "80", f"Bengali {TWIN_CNN}", (270, 1200), 2, EIGHTY_WRITERS),
    *both_recipes("twin-cnn/gpds", "92", f"GPDS {TWIN_CNN} --split 98/1/1", (270, 1200), 4,
                  EIGHTY_WRITERS),

    *both_recipes("osvnet/mcyt-one-writer", "78.16",
                  "MCYT --model osvnet --features 100 --split 5/5/90 --train-writers 1",
                  (2000, 2000), 0.1),
    *both_recipes("osvnet/svc2004", "", "SVC2004 --model osvnet", (2000, 2000), 0.1, folds=4),

    *both_recipes("tssn/bhsig260", "91.5", f"Bengali Hindi {TSSN}", (200, 240), 1.2),
    *both_recipes("tssn/cedar", "86.1", f"CEDAR {TSSN}", (200, 240), 1),
    *both_recipes("tssn/sigcomp2011", "92.2", f"SigComp2011 {TSSN}", (200, 240), 1),
    *both_recipes("tssn/4nsigcomp2010", "90.1", f"4NSigComp2010 {TSSN}", (200, 240), 1),
    *both_recipes("tssn/4nsigcomp2012", "93.5", f"4NSigComp2012 {TSSN}", (200, 240), 1),

    *both_recipes("idn/bengali", "97.17", f"Bengali {IDN} 88/2/10", (120, 250), 1.5, best=LAST),
    *both_recipes("idn/hindi", "96.86", f"Hindi {IDN} 79/2/19", (120, 250), 1.7, best=LAST),

    *both_recipes("signet/bengali", "86.11", f"Bengali {SIGNET} 45/5/50", (120, 380), 1.5),
    *both_recipes("signet/hindi", "84.64", f"Hindi {SIGNET} 57/5/38", (120, 380), 1.5),

    *both_recipes("triplet/kaggle30", "93.2, AUC 98.5", "Kaggle30 --model signet", (50, 60), 0.3,
                  "--recipe triplet", folds=5),
]
# fmt: on

PAPERS = Table(
    "papers",
    "The papers",
    "Paper is the source's accuracy. Ours is balanced, with one reference, at the validation"
    " writers' threshold. The next column fits the threshold to the test set, as the triplet"
    " project does, so the gap between the two is what that habit adds. Writers are those for"
    " training, validation and test; validation writers come out of a source's training share."
    " Without `--unhurried` a run has a few CPU minutes, far less than its source gave it.",
    [
        *("Writers", "Paper", "Accuracy", "At the best test threshold", "EER", "AUC"),
        *("Untrained accuracy", "Untrained EER", "Images seen", "Time"),
    ],
    ROWS,
)
