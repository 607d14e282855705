"""The ways to run PyTorch that the peer benchmark tries, and how both sides are timed."""

from dataclasses import dataclass

# As in bench/step_bench.cpp: a repetition is five iterations, each of as many steps as fill this.
ITERATION_SECONDS = 0.025
ITERATIONS = 5
REPETITIONS = 3


@dataclass(frozen=True)
class Setup:
    """All are channels-last, and use autocast over f32 weights unless the precision is f32."""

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
    "cpu": [*PARAPH_SETUPS, "eager"],
    "cuda": [*PARAPH_SETUPS, *(name for name in SETUPS if name != "compile")],
}
DEFAULT_PRECISIONS = {"cpu": ["bf16", "f32"], "cuda": ["bf16", "fp16"]}


def is_autotuned(name: str) -> bool:
    return "autotune" in (SETUPS[name].compile_mode or "")
