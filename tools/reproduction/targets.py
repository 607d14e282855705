"""Paraph's own verifiers against their targets."""

from .rows import Row, Run, Table

BENGALI = Run("Bengali --model stroke-match --split 45/5/50", minutes=2)
HINDI = Run("Hindi --model stroke-match --split 57/5/38", minutes=2)
BOTH = Run("Bengali Hindi --model stroke-match --split 55/5/40", minutes=2)
WITH_SYNTHETIC = Run(
    "Bengali Hindi Synthetic --model stroke-match --split 55/5/40 --steps 4000", minutes=3
)
CEDAR = Run("CEDAR --model stroke-match", minutes=2, folds=5)
SVC = Run("SVC2004 --model trace-match", minutes=0.5, folds=4)

TARGETS = Table(
    "targets",
    "Targets",
    "`stroke-match` on scans and `trace-match` on pen traces, with their default budgets. The"
    " `both` rows share one run on Bengali and Hindi, which never sees CEDAR. The"
    " `with-synthetic` rows add writers from `paraph synth`, and steps. On random forgeries"
    " the EER must be at most 2, and the goal is 0.5.",
    [
        *("Test writers", "EER", "Must", "Goal", "Untrained EER", "Random EER"),
        *("Untrained random EER", "Images seen", "Time"),
    ],
    [
        Row("bengali/one-reference", BENGALI, must=6, goal=2),
        Row("bengali/five-references", BENGALI, "--references 5", must=2.5, goal=1),
        Row("hindi/one-reference", HINDI, must=6, goal=2),
        Row("hindi/five-references", HINDI, "--references 5", must=2.5, goal=1),
        Row("both/bengali", BOTH, "Bengali", must=7),
        Row("both/bengali-five-references", BOTH, "Bengali --references 5"),
        Row("both/hindi", BOTH, "Hindi", must=7),
        Row("both/hindi-five-references", BOTH, "Hindi --references 5"),
        Row("both/cedar", BOTH, "CEDAR", must=17),
        Row("both/cedar-five-references", BOTH, "CEDAR --references 5"),
        Row("with-synthetic/bengali", WITH_SYNTHETIC, "Bengali"),
        Row("with-synthetic/hindi", WITH_SYNTHETIC, "Hindi"),
        Row("with-synthetic/cedar", WITH_SYNTHETIC, "CEDAR", must=15, goal=7),
        Row("with-synthetic/cedar-five-references", WITH_SYNTHETIC, "CEDAR --references 5"),
        Row("cedar/one-reference", CEDAR, must=12, goal=3.5),
        Row("cedar/five-references", CEDAR, "--references 5"),
        Row("svc2004/first-five-references", SVC, "--references 5 --first", must=7, goal=3.3),
        Row("svc2004/one-reference", SVC),
    ],
)
