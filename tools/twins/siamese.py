"""examples/siamese.cpp in PyTorch, to read beside it. Usage: siamese.py [STEPS]"""

import math
import random
import sys

import torch
from torch import Tensor, nn

SIDE = 20  # of an image, in pixels
TRIALS = 16  # in a batch. Each is a reference, a genuine query and a forged one.


def sign(writer: int, hand: random.Random) -> Tensor:
    """A writer is a curve of three waves. No two signatures have quite the same shape or place."""
    style = random.Random(writer)
    phase = [style.uniform(0, 6.28) + hand.uniform(-0.1, 0.1) for _ in range(6)]
    left, top = hand.uniform(7, 13), hand.uniform(7, 13)
    image = [0.0] * SIDE * SIDE
    for point in range(100):
        x, y = left, top
        for wave in range(3):
            x += 2.3 * math.sin((wave + 1) * point * 0.04 + phase[wave])
            y += 2.3 * math.sin((wave + 1) * point * 0.04 + phase[wave + 3])
        image[int(y) * SIDE + int(x)] = 1
    return torch.tensor(image).view(1, SIDE, SIDE)


def draw_batch(first: int, source: random.Random) -> Tensor:
    """A batch from the 200 writers that start at `first`."""
    images = []
    for _ in range(TRIALS):
        writer, forger = source.sample(range(200), 2)
        images += [sign(first + hand, source) for hand in (writer, writer, forger)]
    return torch.stack(images)


def make_tower() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),  # 16x8x8
        *(nn.Conv2d(16, 32, 3), nn.ReLU(), nn.MaxPool2d(2)),  # 32x3x3
        *(nn.Flatten(), nn.Linear(32 * 3 * 3, 16)),
    )


def main() -> None:
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 600
    device = "cuda" if torch.cuda.is_available() else "cpu"
    source = random.Random(1000)
    torch.manual_seed(0)
    tower = make_tower().to(device)

    def pair_distances(first_writer: int) -> Tensor:
        """A row for each trial: its genuine distance and its forged one."""
        embeddings = tower(draw_batch(first_writer, source).to(device)).view(TRIALS, 3, -1)
        return nn.functional.pairwise_distance(embeddings[:, :1], embeddings[:, 1:])

    optimizer = torch.optim.Adam(tower.parameters(), lr=3e-3)
    for step in range(steps):
        genuine, forged = pair_distances(0).unbind(1)
        loss = (genuine**2 + (1 - forged).relu() ** 2).mean() / 4
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        if step % 100 == 0:
            print(f"step {step:3}  loss {loss.item():.4f}")

    # The threshold is the median distance on 200 other writers: half of their pairs are genuine.
    tower.eval()
    with torch.no_grad():
        threshold = torch.cat([pair_distances(200) for _ in range(20)]).median()
        test = torch.cat([pair_distances(400) for _ in range(20)])
    right = (test > threshold) == torch.tensor([False, True], device=device)
    accuracy = right.float().mean()
    print(f"threshold {threshold:.3f}  accuracy {accuracy:.3f} on unseen writers, on {device}")


if __name__ == "__main__":
    main()
