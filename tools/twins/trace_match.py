"""trace-match: local features of a pen trace's time functions, aligned by soft DTW."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from twin import MatchingTwin

SOFTNESS = 0.05
WARP_PENALTY = 0.1
UNREACHABLE = 1e30


def soft_dtw(costs: Tensor) -> Tensor:
    """The total at the last cell of each table. It goes by antidiagonals, each held by row."""
    pairs, steps, _ = costs.shape
    skewed = functional.pad(costs, (0, steps)).flatten(1)[:, :-steps].unflatten(1, (steps, -1))
    last = costs.new_full((pairs, steps), UNREACHABLE)
    diagonal = functional.pad(last[:, 1:], (1, 0))
    for cost in skewed.unbind(2):
        above = functional.pad(last[:, :-1], (1, 0), value=UNREACHABLE)
        ways = torch.stack([diagonal, above + WARP_PENALTY, last + WARP_PENALTY])
        last = cost - SOFTNESS * torch.logsumexp(-ways / SOFTNESS, dim=0)
        diagonal = above
    return last[:, -1:]


class TraceMatch(MatchingTwin):
    """A sample is an image with a row for each step of time."""

    size = (256, 16)
    sharpness = 10.0
    first_threshold = 0.6
    usual_spread = 0.55

    def __init__(self, head: str = "match", unit_embeddings: bool = False) -> None:
        super().__init__(head, unit_embeddings)
        self.conv1 = nn.Conv2d(16, 64, (1, 5), stride=(1, 2), padding=(0, 2))
        self.norm1 = nn.BatchNorm2d(64)
        self.conv2 = nn.Conv2d(64, 64, (1, 5), padding=(0, 2))
        self.norm2 = nn.BatchNorm2d(64)
        self.conv3 = nn.Conv2d(64, 16, (1, 5), padding=(0, 2))

    def encode(self, images: Tensor) -> list[Tensor]:
        x = self.norm1(self.relu(self.conv1(images.permute(0, 3, 1, 2))))
        x = self.conv3(x + self.norm2(self.relu(self.conv2(x))))
        return [x * torch.rsqrt(x.square().sum(dim=1, keepdim=True) + 1e-12)]

    def match(self, reference: list[Tensor], query: list[Tensor]) -> Tensor:
        wide = torch.promote_types(reference[0].dtype, torch.float32)
        first, second = (side[0].squeeze(2).to(wide) for side in (reference, query))
        costs = (first.unsqueeze(3) - second.unsqueeze(2)).square().sum(dim=1)
        return soft_dtw(costs).relu() / costs.shape[1]
