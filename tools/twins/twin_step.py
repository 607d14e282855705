"""The step of models/training/random_step.h in PyTorch, made ready in stages and then timed."""

import math
import resource
import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor

from setups import REPETITIONS, STEPS_PER_REPETITION, Setup, Timing
from twin_cnn import HEIGHT, WIDTH, TwinCnn, contrastive_loss

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class TwinStep:
    """fp16 runs without loss scaling, which real training would have to pay for."""

    def __init__(self, setup: Setup, device: str, images: int) -> None:
        self.setup = setup
        self.device = device
        self.dtype = DTYPES[setup.precision]
        torch.manual_seed(0)
        torch.backends.cudnn.benchmark = True
        if setup.whole_step_graph:
            # The default stream cannot be captured, and autograd remembers a weight's stream.
            torch.cuda.set_stream(torch.cuda.Stream())

        with torch.device(device):
            self.network = TwinCnn()
            self.images = torch.rand(images, HEIGHT, WIDTH, 1, dtype=self.dtype).permute(0, 3, 1, 2)
            self.forged = torch.arange(images // 2) % 2 == 1
            self.weights = torch.full([images // 2], 2 / images)
            self.loss = torch.zeros([])
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimizer = torch.optim.Adam(
            self.network.parameters(),
            lr=1e-3,
            fused=not setup.compiled_optimizer,
            foreach=setup.compiled_optimizer,
            capturable=setup.whole_step_graph,
        )

        self.forward: Callable[[], Tensor] = self._eager_forward
        self.update: Callable[[], object] = self.optimizer.step
        self.run: Callable[[], None] = self._step
        if mode := setup.compile_mode:
            if setup.is_autotuned and setup.whole_step_graph:
                mode = "max-autotune-no-cudagraphs"  # its own graphs cannot nest in ours
            for constant in (self.images, self.forged, self.weights):
                torch._dynamo.mark_static_address(constant)  # or its graphs copy them every step
            self.forward = torch.compile(self._eager_forward, mode=mode, dynamic=False)
        if setup.compiled_optimizer:
            self.update = torch.compile(lambda: self.optimizer.step(), dynamic=False)

    def describe(self) -> dict[str, str]:
        about = {"torch": str(torch.__version__), "threads": str(torch.get_num_threads())}
        if self.device == "cpu":
            return about | {"instructions": torch.backends.cpu.get_cpu_capability()}
        return about | {
            "gpu": torch.cuda.get_device_name(),
            "cuda": str(torch.version.cuda),
            "cudnn": str(torch.backends.cudnn.version()),
        }

    def search_convolutions(self) -> None:
        """cuDNN times its algorithms on first use and keeps the best, so it needs the GPU alone."""
        self._eager_forward().backward()
        self._wait()

    def compile_update(self) -> None:
        self.update()

    def compile_step(self) -> None:
        self._step()
        self._wait()

    def measure(self) -> Timing:
        if self.device == "cuda":
            torch.cuda.reset_peak_memory_stats()  # forgets the searches' scratch memory
        for _ in range(3):
            self._step()
        if self.setup.whole_step_graph:
            self._capture()
        if self.device == "cuda":
            self._seconds_per_step()  # raises the clocks after the wait for this turn
        seconds = statistics.median(self._seconds_per_step() for _ in range(REPETITIONS))
        if not math.isfinite(self.loss.item()):
            raise ArithmeticError(
                f"the loss is {self.loss.item()}, at {seconds * 1e3:.3f} ms a step"
            )
        if self.device == "cuda":
            return Timing(seconds, torch.cuda.max_memory_allocated())
        return Timing(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)

    def _eager_forward(self) -> Tensor:
        with torch.autocast(self.device, self.dtype, enabled=self.dtype != torch.float32):
            embeddings = self.network(self.images)
        first, second = embeddings.float().unflatten(0, (-1, 2)).unbind(1)
        return contrastive_loss(first, second, self.forged, self.weights)

    def _step(self) -> None:
        if self.setup.is_autotuned and not self.setup.whole_step_graph:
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

    def _seconds_per_step(self) -> float:
        steps = STEPS_PER_REPETITION[self.device]
        self._wait()
        start = time.perf_counter()
        for _ in range(steps):
            self.run()
        self._wait()
        return (time.perf_counter() - start) / steps

    def _wait(self) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()
