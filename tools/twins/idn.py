"""The inverse discriminative network and its attention variants."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from twin import Twin


def conv3x3(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


def global_average(x: Tensor) -> Tensor:
    return x.mean(dim=(2, 3))


def scale_channels(x: Tensor, logits: Tensor) -> Tensor:
    return x * logits.sigmoid()[:, :, None, None]


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reduce = nn.Linear(channels, channels // 4)
        self.expand = nn.Linear(channels // 4, channels)

    def forward(self, x: Tensor) -> Tensor:
        return scale_channels(x, self.expand(self.reduce(global_average(x)).relu()))


class SpatialMask(nn.Module):
    """Enhanced spatial attention (ESA)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        few = channels // 4
        self.reduce = nn.Conv2d(channels, few, 1)
        self.shrink = nn.Conv2d(few, few, 3, stride=2)
        self.conv1, self.conv2, self.conv3 = (conv3x3(few, few) for _ in range(3))
        self.skip = nn.Conv2d(few, few, 1)
        self.expand = nn.Conv2d(few, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        reduced = self.reduce(x)
        view = self.shrink(reduced)
        window = [min(7, int(side)) for side in view.shape[2:]]  # ONNX needs plain numbers
        view = functional.max_pool2d(view, window, stride=3)
        view = self.conv3(self.conv2(self.conv1(view).relu()).relu())
        with torch.autocast(x.device.type, enabled=False):  # or a GPU would upsample in f32
            view = functional.interpolate(view, x.shape[2:], mode="bilinear")
        x = self.expand(view + self.skip(reduced))
        return x.sigmoid()


class GuidedAttention(nn.Module):
    """The original network's: a mask from the inverse stream, then a gate on the channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mask = conv3x3(channels, channels)
        self.gate = nn.Linear(channels, channels)

    def forward(self, h: Tensor, guide: Tensor) -> Tensor:
        with torch.autocast(h.device.type, enabled=False):
            guide = functional.interpolate(guide, h.shape[2:], mode="nearest")
        h = h + h * self.mask(guide).sigmoid()
        return scale_channels(h, self.gate(global_average(h)))


class Stage(nn.Module):
    def __init__(self, inputs: int, channels: int, attention: set[str]) -> None:
        super().__init__()
        self.conv1 = conv3x3(inputs, channels)
        self.conv2 = conv3x3(channels, channels)
        self.attention = GuidedAttention(channels) if "original" in attention else None
        self.se = SqueezeExcite(channels) if "se" in attention else None
        self.esa = SpatialMask(channels) if "esa" in attention else None

    def forward(self, plain: Tensor, inverse: Tensor) -> tuple[Tensor, Tensor]:
        inverse = functional.max_pool2d(self.conv2(self.conv1(inverse).relu_()).relu_(), 2)
        plain = self.conv1(plain).relu_()
        if self.attention is not None:
            plain = self.attention(plain, inverse)
        plain = functional.max_pool2d(self.conv2(plain).relu_(), 2)
        if self.se is not None:
            inverse, plain = self.se(inverse), self.se(plain)
        if self.esa is not None:
            plain = plain + plain * self.esa(inverse)
        return plain, inverse


class Pairing(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = conv3x3(256, 256)
        self.conv2 = conv3x3(256, 256)
        self.dense = nn.Linear(256, 1)

    def forward(self, reference: Tensor, query: Tensor) -> Tensor:
        x = torch.cat([reference, query], dim=1)
        x = functional.max_pool2d(self.conv2(self.conv1(x).relu_()).relu_(), 2)
        logit: Tensor = self.dense(global_average(x))
        return logit


class Idn(Twin):
    """Each image passes the stages once, as two streams, however many pairs it is in."""

    size = (115, 220)
    paper_loss = "cross-entropy"
    paper_head = "pairwise"
    logit_weights = (0.4, 0.3, 0.3)
    attention = frozenset({"se", "esa"})

    def __init__(self, head: str = "pairwise", unit_embeddings: bool = False) -> None:
        super().__init__(head, unit_embeddings)
        self.stage1, self.stage2, self.stage3, self.stage4 = (
            Stage(inputs, channels, set(self.attention))
            for inputs, channels in pairwise([1, 32, 64, 96, 128])
        )
        self.head1, self.head2, self.head3 = Pairing(), Pairing(), Pairing()

    def encode(self, images: Tensor) -> list[Tensor]:
        plain, inverse = images, 1 - images
        for stage in (self.stage1, self.stage2, self.stage3, self.stage4):
            plain, inverse = stage(plain, inverse)
        return [plain, inverse]

    def compare(self, reference: list[Tensor], query: list[Tensor]) -> list[Tensor]:
        (plain_reference, inverse_reference), (plain_query, inverse_query) = reference, query
        return [
            self.head1(plain_reference, plain_query),
            self.head2(inverse_reference, plain_query),
            self.head3(plain_reference, inverse_query),
        ]


class IdnOriginal(Idn):
    attention = frozenset({"original"})


class IdnSe(Idn):
    attention = frozenset({"se"})


class IdnEsa(Idn):
    attention = frozenset({"esa"})
