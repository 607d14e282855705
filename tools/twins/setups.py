"""The ways to run PyTorch that the peer benchmark tries, and how both sides are timed."""

from dataclasses import dataclass

# As in bench/step_bench.cpp: a repetition is five iterations, of 50 steps on a GPU and 1 on a CPU.
STEPS_PER_REPETITION = {"cuda": 250, "cpu": 5}
REPETITIONS = 3


@dataclass(frozen=True)
class Setup:
    """All are channels-last, and use autocast over f32 weights unless the precision is f32."""

    precision: str
    compile_mode: str | None = None
    whole_step_graph: bool = False
    compiled_optimizer: bool = False

    @property
    def is_autotuned(self) -> bool:
        return self.compile_mode == "max-autotune"

    @property
    def name(self) -> str:
        parts = [f"compile {self.compile_mode}" if self.compile_mode else "eager"]
        parts.append("compiled Adam" if self.compiled_optimizer else "fused Adam")
        if self.whole_step_graph:
            parts.append("one CUDA graph")
        return ", ".join(parts)


@dataclass(frozen=True)
class Timing:
    seconds: float  # of one step: the median over the repetitions
    peak_bytes: int  # on a CPU the process's resident size, on a GPU what the step holds there


def setups_for(device: str, precisions: list[str], with_compile: bool) -> list[Setup]:
    """Those that take longest to compile come first."""
    if device == "cpu":
        ways = [("default", False, False), (None, False, False)]
    else:
        ways = [
            ("max-autotune", True, False),
            ("max-autotune", True, True),
            ("max-autotune", False, False),
            ("default", True, False),
            (None, True, False),
            (None, False, False),
        ]
    return [
        Setup(precision, mode, whole_step_graph, compiled_optimizer)
        for mode, whole_step_graph, compiled_optimizer in ways
        for precision in precisions
        if with_compile or mode is None
    ]
