"""A worker's process: stages.py MODEL PRECISION DEVICE IMAGES SIMD [SCANS].

Reads one stage a line, a method of Stages with a set-up and a task, and answers each in JSON.
"""

import gc
import json
import os
import sys
import traceback
from functools import partial

import torch

from setups import SETUPS
from twin_step import TwinStep


class Stages:
    def __init__(
        self, model: str, precision: str, device: str, images: str, simd: str, scans: str = ""
    ) -> None:
        self.make_step = partial(TwinStep, model, precision, device, scans)
        self.simd = simd
        self.on_gpu = device == "cuda"
        self.images = int(images)

    def start(self, _setup: str, task: str) -> dict[str, str]:
        about = {"torch": str(torch.__version__), "threads": str(torch.get_num_threads())}
        if not self.on_gpu:
            instructions = torch.backends.cpu.get_cpu_capability()
            if self.simd == "best":
                return about | {"instructions": instructions}
            # oneDNN has bf16 with any AVX-512, so this tells whether it was held as well.
            if instructions != "AVX2" or torch.ops.mkldnn._is_mkldnn_bf16_supported():
                raise RuntimeError("PyTorch could not be held to AVX2")
            return about
        # The default stream cannot be captured, and autograd remembers a weight's stream.
        torch.cuda.set_stream(torch.cuda.Stream())
        # Loads the libraries now, side by side with the other workers. The size must be one that
        # is never timed, since cuDNN's choice for a shape is kept even if it was not searched for.
        self.make_step(6, SETUPS["eager"], task).run_once()
        return about | {
            "gpu": torch.cuda.get_device_name(),
            "cuda": str(torch.version.cuda),
            "cudnn": str(torch.backends.cudnn.version()),
        }

    def search(self, _setup: str, task: str) -> None:
        """cuDNN times its algorithms on first use and keeps the best."""
        torch.backends.cudnn.benchmark = True
        self.make_step(self.images, SETUPS["eager"], task).run_once()
        self._release()

    def prepare(self, setup: str, task: str) -> None:
        if SETUPS[setup].compile_mode:
            torch.compiler.reset()
            self._release()
        self.step = self.make_step(self.images, SETUPS[setup], task)
        self.step.prepare()

    def measure(self, _setup: str, _task: str) -> tuple[float, int]:
        timing = self.step.measure()
        del self.step
        self._release()
        return timing

    def _release(self) -> None:
        gc.collect()
        if self.on_gpu:
            torch.cuda.empty_cache()


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # libraries print too
    stages = Stages(*sys.argv[1:])
    for line in sys.stdin:
        name, *arguments = line.split()
        try:
            answer = {"result": getattr(stages, name)(*arguments)}
        except Exception as error:
            traceback.print_exc()
            answer = {"error": " ".join(f"{type(error).__name__}: {error}".split())[:200]}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
