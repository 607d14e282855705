"""trace-match: local features of a pen trace's time functions, aligned by soft DTW."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from twin import MatchingTwin

SOFTNESS = 0.05
WARP_PENALTY = 0.1
UNREACHABLE = 1e30
STRIDE = 2


def soft_dtw(costs: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """The total at the last cell of each table, which fills `rows` x `columns` of its padded costs.

    It goes by antidiagonals, each held by row.
    """
    pairs, steps, _ = costs.shape
    skewed = functional.pad(costs, (0, steps)).flatten(1)[:, :-steps].unflatten(1, (steps, -1))
    last = costs.new_full((pairs, steps), UNREACHABLE)
    diagonal = functional.pad(last[:, 1:], (1, 0))
    totals = []
    for cost in skewed.unbind(2):
        above = functional.pad(last[:, :-1], (1, 0), value=UNREACHABLE)
        ways = torch.stack([diagonal, above + WARP_PENALTY, last + WARP_PENALTY])
        last = cost - SOFTNESS * torch.logsumexp(-ways / SOFTNESS, dim=0)
        diagonal = above
        totals.append(last)
    every_pair = torch.arange(pairs, device=costs.device)
    return torch.stack(totals)[rows + columns - 2, every_pair, rows - 1]


class TraceMatch(MatchingTwin):
    """A sample is an image with a row for each step of time, and rows of zeros after its end."""

    size = (384, 16)
    sharpness = 10.0
    first_threshold = 0.6
    usual_spread = 0.45

    def __init__(self, head: str = "match", unit_embeddings: bool = False) -> None:
        super().__init__(head, unit_embeddings)
        self.conv1 = nn.Conv2d(16, 64, (1, 5), stride=(1, STRIDE), padding=(0, 2))
        self.conv2 = nn.Conv2d(64, 64, (1, 5), padding=(0, 2))
        self.conv3 = nn.Conv2d(64, 16, (1, 5), padding=(0, 2))

    def encode(self, images: Tensor) -> list[Tensor]:
        x = self.relu(self.conv1(images.permute(0, 3, 1, 2)))
        x = self.conv3(x + self.relu(self.conv2(x)))
        features = x * torch.rsqrt(x.square().sum(dim=1, keepdim=True) + 1e-12)
        steps = images.ne(0).any(dim=3).sum(dim=2)
        return [features, torch.ceil(steps.clamp(min=1) / STRIDE)]

    def match(self, reference: list[Tensor], query: list[Tensor]) -> Tensor:
        wide = torch.promote_types(reference[0].dtype, torch.float32)
        first, second = (side[0].squeeze(2).to(wide) for side in (reference, query))
        rows, columns = (side[1].squeeze(1).long() for side in (reference, query))
        costs = (first.unsqueeze(3) - second.unsqueeze(2)).square().sum(dim=1)
        return (soft_dtw(costs, rows, columns).relu() * 2 / (rows + columns)).unsqueeze(1)
