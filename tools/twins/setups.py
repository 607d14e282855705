"""The ways to run PyTorch that the peer benchmark tries, and how both sides are timed."""

from dataclasses import dataclass

# As in bench/step_bench.cpp: after one untimed step, a round is as many steps as fill the shortest
# round, and the median is taken over enough rounds to reach both of the other limits.
SHORTEST_ROUND = 0.04
LEAST_SECONDS = 0.3
FEWEST_ROUNDS = 3

TASKS = ["inference", "training"]  # by peak memory, since a process may run one after the other
SCAN_NETWORKS = ["twin-cnn", "tssn", "idn", "signet"]  # those of the geometric mean

# What holds each side to an instruction set.
SIMD_VARIABLES: dict[str, dict[str, str]] = {
    "best": {},
    "avx2": {
        "PARAPH_SIMD": "avx2",
        "ATEN_CPU_CAPABILITY": "avx2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    },
}


@dataclass(frozen=True)
class Setup:
    """All are channels-last, and use autocast unless the precision is f32.

    Training keeps f32 weights. Inference rounds them once, and compiling freezes them, which lets
    Inductor fold and prepack them.
    """

    compile_mode: str | None = None
    whole_step_graph: bool = False
    compiled_optimizer: bool = False  # otherwise Adam is fused


SETUPS = {
    "eager": Setup(),
    "eager-graph": Setup(whole_step_graph=True),
    "compile": Setup("default"),
    "compile-graph": Setup("default", whole_step_graph=True),
    "autotune-graph": Setup("max-autotune-no-cudagraphs", whole_step_graph=True),
    "autotune-graph-adam": Setup("max-autotune-no-cudagraphs", True, compiled_optimizer=True),
    "autotune": Setup("max-autotune"),  # with Inductor's own graphs, which cannot nest in ours
}
PARAPH_SETUPS = ["fused", "unfused"]
DEFAULT_SETUPS = {
    "cpu": ["fused", "eager", "compile"],
    "cuda": [*PARAPH_SETUPS, *(name for name in SETUPS if name != "compile")],
}
DEFAULT_PRECISIONS = {"cpu": ["bf16", "f32"], "cuda": ["bf16", "fp16"]}
DEFAULT_MODELS = {"cpu": [*SCAN_NETWORKS, "osvnet"], "cuda": ["twin-cnn"]}
DEFAULT_TASKS = {"cpu": TASKS, "cuda": ["training"]}


def is_autotuned(name: str) -> bool:
    return "autotune" in (SETUPS[name].compile_mode or "")
