"""stroke-match: a grid of local features, each compared with the best one near its place."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from twin import MatchingTwin

REACH = 4
STIFFNESS = 0.005


def costs_of_moves(height: int, width: int, like: Tensor) -> Tensor:
    """From each cell to each, and infinite beyond the reach."""
    axes = (torch.arange(size, dtype=like.dtype, device=like.device) for size in (height, width))
    places = torch.stack(torch.meshgrid(*axes, indexing="ij"), dim=2).flatten(0, 1)
    moves = (places[:, None] - places).abs()
    return (STIFFNESS * moves.square().sum(dim=2)).masked_fill(moves.amax(dim=2) > REACH, torch.inf)


def ink_weighted_mean(costs: Tensor, ink: Tensor) -> Tensor:
    ink = ink.flatten(1).to(costs.dtype)
    return (costs * ink).sum(dim=1, keepdim=True) / (ink.sum(dim=1, keepdim=True) + 1e-6)


class StrokeMatch(MatchingTwin):
    size = (98, 258)
    sharpness = 50.0
    first_threshold = 0.3
    usual_spread = 0.26

    def __init__(self, head: str = "match", unit_embeddings: bool = False) -> None:
        super().__init__(head, unit_embeddings)
        self.conv1 = nn.Conv2d(1, 16, 3)
        self.norm1 = nn.BatchNorm2d(16)
        self.conv2 = nn.Conv2d(16, 32, 3, padding=1)
        self.norm2 = nn.BatchNorm2d(32)
        self.conv3 = nn.Conv2d(32, 64, 3, padding=1)
        self.norm3 = nn.BatchNorm2d(64)
        self.conv4 = nn.Conv2d(64, 64, 3, padding=1)
        self.norm4 = nn.BatchNorm2d(64)
        self.conv5 = nn.Conv2d(64, 64, 3, padding=1)
        self.norm5 = nn.BatchNorm2d(64)
        self.features = nn.Conv2d(64, 32, 1)

    def encode(self, images: Tensor) -> list[Tensor]:
        x = functional.avg_pool2d(self.norm1(self.relu(self.conv1(images))), 2)
        x = functional.max_pool2d(self.norm2(self.relu(self.conv2(x))), 2)
        x = functional.max_pool2d(self.norm3(self.relu(self.conv3(x))), 2)
        x = self.norm4(self.relu(self.conv4(x)))
        x = self.features(x + self.norm5(self.relu(self.conv5(x))))
        features = x * torch.rsqrt(x.square().sum(dim=1, keepdim=True) + 1e-12)
        return [features, functional.avg_pool2d(images, 10, stride=8)]

    def match(self, reference: list[Tensor], query: list[Tensor]) -> Tensor:
        wide = torch.promote_types(reference[0].dtype, torch.float32)
        first, second = (side[0].flatten(2).to(wide) for side in (reference, query))
        squares = first.square().sum(dim=1)[:, :, None] + second.square().sum(dim=1)[:, None]
        height, width = reference[0].shape[2:]
        costs = squares / 2 - first.transpose(1, 2) @ second + costs_of_moves(height, width, first)
        there = ink_weighted_mean(costs.min(dim=2).values, reference[1])
        back = ink_weighted_mean(costs.min(dim=1).values, query[1])
        return (there + back) / 2
