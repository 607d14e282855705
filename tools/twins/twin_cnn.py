"""models/nets/twin_cnn.cpp and its loss in PyTorch. It loads a run's model.safetensors as it is."""

import torch
from torch import Tensor, nn

HEIGHT = 155
WIDTH = 220


class UnitLength(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x * torch.rsqrt(x.square().sum(dim=1, keepdim=True) + 1e-12)


class TwinCnn(nn.Sequential):
    """From [images][1][HEIGHT][WIDTH] to one embedding an image. The layers run in this order."""

    def __init__(self, unit_embeddings: bool = False) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 32, 3, stride=2)
        self.relu1 = nn.ReLU(inplace=True)
        self.norm1 = nn.BatchNorm2d(32)
        self.pool1 = nn.MaxPool2d(3, stride=2)

        self.conv2 = nn.Conv2d(32, 64, 3, padding=2)
        self.relu2 = nn.ReLU(inplace=True)
        self.norm2 = nn.BatchNorm2d(64)
        self.pool2 = nn.MaxPool2d(3, stride=2)
        self.dropout2 = nn.Dropout(0.3)

        self.conv3 = nn.Conv2d(64, 128, 3, padding=1)
        self.relu3 = nn.ReLU(inplace=True)

        self.conv4 = nn.Conv2d(128, 256, 3, padding=1)
        self.relu4 = nn.ReLU(inplace=True)
        self.pool4 = nn.MaxPool2d(3, stride=2)
        self.dropout4 = nn.Dropout(0.3)

        self.flatten = nn.Flatten()
        self.dense1 = nn.Linear(256 * 9 * 13, 1024)
        self.relu5 = nn.ReLU(inplace=True)
        self.dense2 = nn.Linear(1024, 128)
        if unit_embeddings:
            self.embedding = UnitLength()


def contrastive_loss(
    first: Tensor,
    second: Tensor,
    forged: Tensor,
    weights: Tensor,
    genuine_margin: float = 0,
    forged_margin: float = 1,
) -> Tensor:
    """One row a pair. Genuine pairs are pulled within one margin, forged ones beyond the other."""
    distance: Tensor = torch.linalg.vector_norm(first - second, dim=1)
    excess = torch.where(forged, forged_margin - distance, distance - genuine_margin).relu()
    return (weights * excess.square()).sum() / 2
