"""The papers' studies, at budgets that two cores can meet."""

from .papers import LAST
from .rows import Row, Run, Table

TWIN_CNN = "Hindi --model twin-cnn --recipe paper --train-writers 80"
OSVNET = "SVC2004 --model osvnet --recipe paper"
TSSN = "--model tssn --recipe paper"
TSSN_CEDAR = f"CEDAR {TSSN} --split 55/5/40"
IDN_HINDI = "Hindi --split 79/2/19"


def twin_cnn(flags: str = "", epochs: float = 0.2) -> Run:
    return Run(f"{TWIN_CNN} --epochs {epochs} {flags}", minutes=3 * epochs)


def osvnet(flags: str = "") -> Run:
    return Run(f"{OSVNET} {flags}", minutes=0.1, folds=4)


def tssn(flags: str = "") -> Run:
    return Run(f"{TSSN_CEDAR} --steps 60 {flags}", minutes=0.4)


def idn(model: str) -> Run:
    return Run(f"{IDN_HINDI} --model {model} --steps 250 {LAST}", minutes=1.5)


TSSN_BHSIG = Run(f"Bengali Hindi {TSSN} --split 55/5/40 --steps 200", minutes=1.2)
IDN_MIXED = Run(f"Bengali Hindi --model idn --split 88/2/10 --steps 250 {LAST}", minutes=1.5)
IDN_SLOWER = Run(
    f"{IDN_HINDI} --model idn --recipe paper --steps 120 --learning-rate 1e-4 {LAST}", minutes=1.5
)

STUDIES = Table(
    "studies",
    "The papers' studies",
    "The budgets are smaller than the papers', so compare rows with each other before comparing"
    " them with Paper, the source's accuracy. `twin-cnn` has a fiftieth of its paper's epochs, and"
    " `tssn` 60 steps on CEDAR. `idn` has 250 steps on Hindi, of the `best` recipe, since the"
    " paper's learns little in that time. `osvnet` has its whole budget, on"
    " SVC2004. Confusion matrices, loss curves, ROC curves and feature maps are in each row's"
    " report. Not run: `tssn` against ImageNet backbones and against other classifiers, and `idn`"
    " on its authors' Chinese and Uyghur corpora.",
    ["Writers", "Paper", "Accuracy", "At the best test threshold", "EER", "Images seen", "Time"],
    [
        Row("twin-cnn/untrained", Run(f"{TWIN_CNN} --steps 0", minutes=0.1)),
        Row("twin-cnn/rmsprop-128-pairs", twin_cnn(), paper="78"),
        Row("twin-cnn/adam", twin_cnn("--optimizer adam"), paper="50"),
        Row("twin-cnn/sgd", twin_cnn("--optimizer sgd"), paper="67"),
        Row("twin-cnn/32-pairs", twin_cnn("--batch 32"), paper="77"),
        Row("twin-cnn/64-pairs", twin_cnn("--batch 64"), paper="76"),
        Row("twin-cnn/half-the-epochs", twin_cnn(epochs=0.1), paper="77"),
        Row("twin-cnn/half-as-many-again", twin_cnn(epochs=0.3), paper="75"),
        Row("osvnet/untrained", osvnet("--steps 0")),
        Row("osvnet/1-writer", osvnet("--train-writers 1")),
        Row("osvnet/2-writers", osvnet("--train-writers 2")),
        Row("osvnet/5-writers", osvnet("--train-writers 5")),
        Row("osvnet/10-writers", osvnet("--train-writers 10")),
        Row("osvnet/20-writers", osvnet("--train-writers 20")),
        Row("osvnet/all-writers", osvnet()),
        Row("osvnet/all-writers-no-dropout", osvnet("--dropout off")),
        Row("osvnet/1-writer-genuine-pairs-only", osvnet("--train-writers 1"), "--against none"),
        Row("osvnet/all-writers-genuine-pairs-only", osvnet(), "--against none"),
        Row("tssn/untrained", Run(f"{TSSN_CEDAR} --steps 0", minutes=0.1)),
        Row("tssn/triplet-euclidean", tssn(), paper="86.1"),
        Row("tssn/manhattan", tssn("--distance manhattan")),
        Row("tssn/minkowski", tssn("--distance minkowski")),
        Row("tssn/contrastive", tssn("--loss contrastive"), paper="73.8"),
        Row("tssn/cross-entropy", tssn("--loss cross-entropy"), paper="75.7"),
        Row("tssn/lone-classifier", tssn("--head classifier"), paper="50.8"),
        Row("tssn/twin", tssn("--loss contrastive --head none"), paper="60.3"),
        Row("tssn/no-similarity-network", tssn("--head none")),
        Row("tssn/rotated-queries", tssn(), "--queries rotate", paper="62.1"),
        Row("tssn/flipped-queries", tssn(), "--queries flip", paper="57.5"),
        Row("tssn/zoomed-queries", tssn(), "--queries zoom", paper="57.2"),
        Row("tssn/10-folds", Run(f"CEDAR {TSSN} --steps 60", minutes=0.4, folds=10), paper="75.07"),
        Row("tssn/cedar-to-bengali", tssn(), "Bengali"),
        Row("tssn/cedar-to-hindi", tssn(), "Hindi"),
        Row("tssn/bhsig260-to-cedar", TSSN_BHSIG, "CEDAR"),
        Row("idn/untrained", Run(f"{IDN_HINDI} --model idn --steps 0", minutes=0.3)),
        Row("idn/original", idn("idn-original"), paper="93.04"),
        Row("idn/se", idn("idn-se"), paper="95.77"),
        Row("idn/esa", idn("idn-esa"), paper="95.68"),
        Row("idn/se-and-esa", idn("idn"), paper="96.86"),
        Row("idn/paper-recipe-slower", IDN_SLOWER),
        Row("idn/mixed-scripts-bengali", IDN_MIXED, "Bengali"),
        Row("idn/mixed-scripts-hindi", IDN_MIXED, "Hindi"),
    ],
)
