"""The step of models/training/random_step.h in PyTorch, made ready and then timed."""

import math
import resource
import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor

from losses import disjoint_loss
from networks import TWINS
from setups import ITERATION_SECONDS, ITERATIONS, REPETITIONS, Setup

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class TwinStep:
    """fp16 runs without loss scaling, which real training would have to pay for."""

    def __init__(self, model: str, precision: str, device: str, images: int, setup: Setup) -> None:
        self.setup = setup
        self.device = device
        self.dtype = DTYPES[precision]
        torch.manual_seed(0)
        kind = TWINS[model]
        with torch.device(device):
            self.twin = kind(kind.paper_head)
            self.images = torch.rand(images, *kind.size, 1, dtype=self.dtype).permute(0, 3, 1, 2)
            self.loss = torch.zeros([])
        self.twin.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimizer = torch.optim.Adam(
            self.twin.parameters(),
            lr=1e-3,
            fused=not setup.compiled_optimizer,
            foreach=setup.compiled_optimizer,
            capturable=setup.whole_step_graph,
        )

        self.forward: Callable[[], Tensor] = self._eager_forward
        self.update: Callable[[], object] = self.optimizer.step
        self.run: Callable[[], None] = self._step
        if mode := setup.compile_mode:
            torch._dynamo.mark_static_address(self.images)  # or its graphs copy them every step
            self.forward = torch.compile(self._eager_forward, mode=mode, dynamic=False)
        if setup.compiled_optimizer:
            self.update = torch.compile(lambda: self.optimizer.step(), dynamic=False)

    def run_once(self) -> None:
        self._step()
        self._wait()

    def prepare(self) -> None:
        """Compiles and captures whatever the set-up asks for."""
        self.run_once()
        if self.device == "cuda":
            torch.cuda.empty_cache()  # the searches' scratch memory
            torch.cuda.reset_peak_memory_stats()
            for _ in range(3):
                self.run_once()
        if self.setup.whole_step_graph:
            self._capture()

    def measure(self) -> tuple[float, int]:
        """The median seconds of a step, and the peak bytes: resident on a CPU, held on a GPU."""
        self._seconds_per_step(1)
        steps = ITERATIONS * math.ceil(ITERATION_SECONDS / self._seconds_per_step(1))
        if self.device == "cuda":
            self._seconds_per_step(steps)  # raises the clocks, and outlasts others' last kernels
        seconds = statistics.median(self._seconds_per_step(steps) for _ in range(REPETITIONS))
        if not math.isfinite(loss := self.loss.item()):
            raise ArithmeticError(f"the loss is {loss}, at {seconds * 1e3:.3f} ms a step")
        if self.device == "cuda":
            return seconds, torch.cuda.max_memory_allocated()
        return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    def _eager_forward(self) -> Tensor:
        with torch.autocast(self.device, self.dtype, enabled=self.dtype != torch.float32):
            return disjoint_loss(self.twin, self.images)

    def _step(self) -> None:
        if self.setup.compile_mode == "max-autotune":
            torch.compiler.cudagraph_mark_step_begin()
        self.optimizer.zero_grad(set_to_none=True)
        loss = self.forward()
        loss.backward()
        self.update()
        self.loss = loss.detach()

    def _capture(self) -> None:
        graph = torch.cuda.CUDAGraph()
        self.optimizer.zero_grad(set_to_none=True)
        with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
            self._step()
        self.run = graph.replay

    def _seconds_per_step(self, steps: int) -> float:
        self._wait()
        start = time.perf_counter()
        for _ in range(steps):
            self.run()
        self._wait()
        return (time.perf_counter() - start) / steps

    def _wait(self) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()
