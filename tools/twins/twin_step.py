"""The steps of models/training/random_step.h in PyTorch, made ready and then timed."""

import ctypes
import math
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from losses import disjoint_loss
from networks import TWINS
from setups import FEWEST_ROUNDS, LEAST_SECONDS, SHORTEST_ROUND, Setup

MOST_SETTLING_STEPS = 8
DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def samples(shape: tuple[int, int, int], scans: str) -> Tensor:
    """Dense and random, or the bytes of a file as often as they are needed."""
    if not scans:
        return torch.rand(shape)
    pixels = torch.frombuffer(bytearray(Path(scans).read_bytes()), dtype=torch.uint8)
    count = math.prod(shape)
    return pixels.repeat(math.ceil(count / len(pixels)))[:count].view(shape) / 255


def configure_inductor(device: str, task: str) -> None:
    from torch._inductor import config  # here, or eager PyTorch would pay its memory

    config.freezing = task == "inference"
    if device == "cpu":
        # Where SLEEF is a library apart, as on conda-forge, Inductor's trial of vector code fails
        # to load, and it silently writes scalar loops that are several times slower.
        ctypes.CDLL(str(Path(torch.__file__).parent / "lib/libtorch_cpu.so"), ctypes.RTLD_GLOBAL)
        config.cpp.vec_isa_ok = True


class TwinStep:
    """fp16 runs without loss scaling, which real training would have to pay for."""

    def __init__(
        self,
        model: str,
        precision: str,
        device: str,
        scans: str,
        images: int,
        setup: Setup,
        task: str,
    ) -> None:
        self.setup = setup
        self.device = device
        self.dtype = DTYPES[precision]
        torch.manual_seed(0)
        kind = TWINS[model]
        with torch.device(device):
            self.twin = kind(kind.paper_head)
        pixels = samples((images, *kind.size), scans).to(device, self.dtype)
        self.images = pixels.unsqueeze(3).permute(0, 3, 1, 2)
        self.twin.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.forward: Callable[[Tensor], list[Tensor]]
        self.forward = self._loss if task == "training" else self._encodings
        self.step = self._train if task == "training" else self._infer
        self.run: Callable[[], None] = self.step
        if task == "training":
            self._add_optimizer()
        else:
            self.twin.eval().to(self.dtype)
        if mode := setup.compile_mode:
            configure_inductor(device, task)
            # That spares its graphs a copy, but freezing would take the images for constants.
            if task == "training":
                torch._dynamo.mark_static_address(self.images)
            self.forward = torch.compile(self.forward, mode=mode, dynamic=False)

    def run_once(self) -> None:
        self.step()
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
        earlier = self.result.clone()
        self.images.copy_(self.images.flip(0))
        if self.device == "cuda":
            self._median_seconds()  # raises the clocks, and outlasts others' last kernels
        else:
            self._settle_heap()
        seconds = self._median_seconds()
        if not self.result.isfinite().all():
            raise ArithmeticError(f"the result is not finite, at {seconds * 1e3:.3f} ms a step")
        if self.step == self._infer and self.result.equal(earlier):
            raise ArithmeticError("other images gave the same result, so work was left out")
        if self.device == "cuda":
            return seconds, torch.cuda.max_memory_allocated()
        return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    def _settle_heap(self) -> None:
        """The heap grows for some steps, and their page faults are no part of a long run."""
        for _ in range(MOST_SETTLING_STEPS):
            before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            self.run_once()
            if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 1.005 * before:
                return

    def _add_optimizer(self) -> None:
        self.optimizer = torch.optim.Adam(
            self.twin.parameters(),
            lr=1e-3,
            fused=not self.setup.compiled_optimizer,
            foreach=self.setup.compiled_optimizer,
            capturable=self.setup.whole_step_graph,
        )
        self.update: Callable[[], object] = self.optimizer.step
        if self.setup.compiled_optimizer:
            self.update = torch.compile(lambda: self.optimizer.step(), dynamic=False)

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device, self.dtype, enabled=self.dtype != torch.float32)

    def _loss(self, images: Tensor) -> list[Tensor]:
        with self._autocast():
            return [disjoint_loss(self.twin, images)]

    def _encodings(self, images: Tensor) -> list[Tensor]:
        with self._autocast():
            return self.twin.encode(images)

    def _forward(self) -> Tensor:
        if self.setup.compile_mode == "max-autotune":
            torch.compiler.cudagraph_mark_step_begin()
        return self.forward(self.images)[0]

    def _train(self) -> None:
        self.optimizer.zero_grad(set_to_none=True)
        loss = self._forward()
        loss.backward()
        self.update()
        self.result = loss.detach()

    def _infer(self) -> None:
        with torch.inference_mode():
            self.result = self._forward()

    def _capture(self) -> None:
        graph = torch.cuda.CUDAGraph()
        self.twin.zero_grad(set_to_none=True)
        with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
            self.step()
        self.run = graph.replay

    def _median_seconds(self) -> float:
        steps, total = 1, 0.0
        rounds: list[float] = []
        while len(rounds) < FEWEST_ROUNDS or total < LEAST_SECONDS:
            if (seconds := self._seconds(steps)) < SHORTEST_ROUND:
                steps = math.ceil(steps * 1.25 * SHORTEST_ROUND / seconds)
            else:
                rounds.append(seconds / steps)
                total += seconds
        return statistics.median(rounds)

    def _seconds(self, steps: int) -> float:
        self._wait()
        start = time.perf_counter()
        for _ in range(steps):
            self.run()
        self._wait()
        return time.perf_counter() - start

    def _wait(self) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()
