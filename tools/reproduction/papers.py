"""Each paper's figure beside ours, under the paper's recipe and under `best`."""

from .rows import Row, Run, Table


def both_recipes(
    name: str,
    paper: str,
    train: str,
    minutes: tuple[float, float],
    as_published: str = "--recipe paper",
    folds: int = 0,
) -> list[Row]:
    """`minutes` are for the source's recipe and for `best`."""
    return [
        Row(f"{name}/paper", Run(f"{train} {as_published}", minutes[0], folds), paper=paper),
        Row(f"{name}/best", Run(train, minutes[1], folds), paper=paper),
    ]


EIGHTY_WRITERS = "--recipe paper --train-writers 80"
TWIN_CNN = "--model twin-cnn"
TSSN = "--model tssn --split 55/5/40"

# fmt: off
ROWS = [
    *both_recipes("twin-cnn/hindi", "78", f"Hindi {TWIN_CNN}", (18, 2.3), EIGHTY_WRITERS),
    *both_recipes("twin-cnn/bengali", "80", f"Bengali {TWIN_CNN}", (17, 2.3), EIGHTY_WRITERS),
    *both_recipes("twin-cnn/gpds", "92", f"GPDS {TWIN_CNN} --split 98/1/1", (22, 6),
                  EIGHTY_WRITERS),

    *both_recipes("osvnet/mcyt-one-writer", "78.16",
                  "MCYT --model osvnet --features 100 --split 5/5/90 --train-writers 1",
                  (0.1, 0.1)),
    *both_recipes("osvnet/svc2004", "", "SVC2004 --model osvnet", (0.1, 0.1), folds=4),

    *both_recipes("tssn/bhsig260", "91.5", f"Bengali Hindi {TSSN}", (35, 3.5),
                  "--recipe paper --epochs 8"),
    *both_recipes("tssn/cedar", "86.1", f"CEDAR {TSSN}", (10, 3)),
    *both_recipes("tssn/sigcomp2011", "92.2", f"SigComp2011 {TSSN}", (10, 3)),
    *both_recipes("tssn/4nsigcomp2010", "90.1", f"4NSigComp2010 {TSSN}", (2, 3)),
    *both_recipes("tssn/4nsigcomp2012", "93.5", f"4NSigComp2012 {TSSN}", (2, 3)),

    *both_recipes("idn/bengali", "97.17", "Bengali --model idn --split 85/5/10", (33, 7),
                  "--recipe paper --epochs 3"),
    *both_recipes("idn/hindi", "96.86", "Hindi --model idn --split 76/5/19", (32, 7),
                  "--recipe paper --epochs 2"),

    *both_recipes("signet/bengali", "86.11", "Bengali --model signet --split 45/5/50", (20, 5),
                  "--recipe paper --epochs 10"),
    *both_recipes("signet/hindi", "84.64", "Hindi --model signet --split 57/5/38", (42, 5),
                  "--recipe paper --epochs 10"),

    *both_recipes("triplet/kaggle30", "93.2, AUC 98.5", "Kaggle30 --model signet", (1, 5),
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
    " `--epochs` holds a recipe that trains until it stalls to about 45 minutes on two cores.",
    [
        *("Writers", "Paper", "Accuracy", "At the best test threshold", "EER", "AUC"),
        *("Untrained accuracy", "Untrained EER", "Images seen", "Time"),
    ],
    ROWS,
)
