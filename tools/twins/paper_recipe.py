"""twin-cnn in PyTorch as its paper trains it, until it reaches an accuracy or a time limit.

time_to_accuracy.py starts it, with a Task as JSON on standard input, and reads an Outcome back.
"""

import itertools
import json
import random
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from losses import contrastive, distances
from time_to_accuracy import Outcome, Task
from towers import TwinCnn

EPOCHS = 10
GENUINE_PAIRS, FORGED_PAIRS = 276, 300  # of each writer
IMAGES_AT_ONCE = 64  # in validation

Pair = tuple[int, int, bool]  # two images, and whether the second is forged


@dataclass
class Share:
    images: Tensor  # [images][1][height][width], in bytes
    writers: list[tuple[list[Pair], list[Pair]]]  # all genuine pairs and all forged ones


def read_writer(folder: Path) -> list[tuple[Tensor, bool]]:
    """Resized scans, and whether each is forged. Like Paraph, it drops exact copies."""
    scans: dict[tuple[tuple[int, int], bytes], tuple[Tensor, bool]] = {}
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in {".png", ".jpg", ".tif"} and not path.name.startswith("."):
            with Image.open(path) as file:
                grey = file.convert("L")
            resized = grey.resize(TwinCnn.size[::-1], Image.Resampling.BILINEAR)
            is_forged = path.parent.name == "forged" or "-F-" in path.name.upper()
            scan = torch.from_numpy(np.array(resized))[None]
            scans.setdefault((grey.size, grey.tobytes()), (scan, is_forged))
    if {is_forged for _, is_forged in scans.values()} != {False, True}:
        sys.exit(f"{folder}: not a writer's scans as BHSig260 or `paraph synth` lays them out")
    return list(scans.values())


def read_share(folders: list[str]) -> Share:
    images: list[Tensor] = []
    writers = []
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        for scans in pool.map(read_writer, map(Path, folders)):
            numbered = list(enumerate(scans, len(images)))
            genuine = [index for index, (_, is_forged) in numbered if not is_forged]
            forged = [index for index, (_, is_forged) in numbered if is_forged]
            alike = [(a, b, False) for a, b in itertools.combinations(genuine, 2)]
            writers.append((alike, [(a, b, True) for a in genuine for b in forged]))
            images += [scan for scan, _ in scans]
    return Share(torch.stack(images), writers)


def equal_error_rate(distance: Tensor, forged: Tensor) -> float:
    """Where FAR meets FRR, between neighbouring thresholds, as `paraph` finds it."""
    thresholds = torch.cat([torch.tensor([-torch.inf]), distance.unique()])
    far, true_accepts = (
        torch.searchsorted(kind.sort().values, thresholds, right=True).double() / len(kind)
        for kind in (distance[forged], distance[~forged])
    )
    return float(np.interp(0, (far + true_accepts - 1).numpy(), far.numpy()))


def encode(twin: nn.Module, images: Tensor, precision: str) -> Tensor:
    scaled = (images / 255).to(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
        embeddings: Tensor = twin(scaled)
    return embeddings


@torch.no_grad()
def accuracy_of(twin: nn.Module, share: Share, precision: str) -> float:
    """One less the EER over all pairs. Each image is encoded once."""
    twin.eval()
    # Around the loop, autocast rounds the weights only once.
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
        parts = [encode(twin, part, precision) for part in share.images.split(IMAGES_AT_ONCE)]
    embeddings = torch.cat(parts)
    pairs = [pair for alike, unlike in share.writers for pair in alike + unlike]
    first, second, forged = torch.tensor(pairs).T
    distance = distances(embeddings[first], embeddings[second])
    return 1 - equal_error_rate(distance, forged.bool())


def batches(share: Share, task: Task) -> Iterator[tuple[Tensor, bool]]:
    """Rows of pairs, and whether they end an epoch."""
    source = random.Random(task.seed)
    listed: list[Pair] = []
    for alike, unlike in share.writers:
        listed += source.sample(alike, min(GENUINE_PAIRS, len(alike)))
        listed += source.sample(unlike, min(FORGED_PAIRS, len(unlike)))
    pairs = torch.tensor(listed)
    for _ in range(EPOCHS):
        epoch = pairs[torch.randperm(len(pairs))].split(task.pairs)
        for batch in epoch:
            yield batch, batch is epoch[-1]


def fresh_twin() -> nn.Module:
    twin = TwinCnn()
    for layer in twin.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.xavier_uniform_(layer.weight)
            assert layer.bias is not None
            nn.init.zeros_(layer.bias)
    return twin.to(memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def train(task: Task) -> Outcome:
    torch.set_num_threads(task.threads)
    torch.set_flush_denormal(True)  # so that decayed weights cannot slow the steps
    torch.manual_seed(task.seed)
    training, validation = read_share(task.folders["train"]), read_share(task.folders["validation"])
    twin = fresh_twin()
    optimizer = torch.optim.RMSprop(twin.parameters(), 1e-3, alpha=0.9, eps=1e-8, weight_decay=5e-4)
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, "max", patience=1, threshold=0)
    outcome = Outcome()
    for pairs, ends_epoch in batches(training, task):
        twin.train()
        images = training.images[pairs[:, :2].T.flatten()]
        first, second = encode(twin, images, task.precision).chunk(2)
        loss = contrastive(distances(first, second), pairs[:, 2].bool()).mean()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        outcome.steps += 1
        outcome.images += len(images)
        is_late = time.monotonic() >= task.deadline
        if not (is_late or ends_epoch or outcome.steps % task.validate_every == 0):
            continue
        accuracy = accuracy_of(twin, validation, task.precision)
        print(f"step {outcome.steps:6}  validation accuracy {accuracy:.1%}", file=sys.stderr)
        outcome.validations += 1
        outcome.accuracy = max(outcome.accuracy, accuracy)
        if accuracy >= task.target:
            test = read_share(task.folders["test"])
            outcome.test_accuracy = accuracy_of(twin, test, task.precision)
        if is_late or accuracy >= task.target:
            break
        if ends_epoch:
            plateau.step(accuracy)
    outcome.seconds = time.monotonic() - task.started
    return outcome


if __name__ == "__main__":
    print(json.dumps(asdict(train(Task(**json.load(sys.stdin))))))
