"""What all twins share. Each loads a run's model.safetensors as it is."""

import torch
from torch import Tensor, nn


class Twin(nn.Module):
    """Encodes [images][1][height][width], and with a head judges pairs of encodings."""

    size: tuple[int, int]
    paper_loss = "contrastive"
    paper_head = "none"
    logit_weights: tuple[float, ...] = (1.0,)
    sharpness = 1.0
    first_threshold = 0.0

    def __init__(self, head: str = "none", unit_embeddings: bool = False) -> None:
        super().__init__()
        self.head = head
        self.unit_embeddings = unit_embeddings
        self.relu = nn.ReLU(inplace=True)

    def add_head(self, embedding_size: int) -> None:
        if self.head == "pairwise":
            self.similarity1 = nn.Linear(embedding_size, 64)
            self.similarity2 = nn.Linear(64, 1)
        if self.head == "classifier":
            self.classifier = nn.Linear(embedding_size, 1)

    def encode(self, images: Tensor) -> list[Tensor]:
        x = self(images)
        if self.unit_embeddings:
            x = x * torch.rsqrt(x.square().sum(dim=1, keepdim=True) + 1e-12)
        return [x]

    def compare(self, reference: list[Tensor], query: list[Tensor]) -> list[Tensor]:
        """Logits of [pairs][1]: the evidence that each query is forged."""
        if self.head == "classifier":
            return [self.classifier(query[0])]
        return [self.similarity2(self.relu(self.similarity1((reference[0] - query[0]).abs())))]

    def sharpened(self, logits: list[Tensor]) -> list[Tensor]:
        """What cross-entropy reads. Only a matching head's differ from its logits."""
        if self.head != "match":
            return logits
        return [self.sharpness * (x - self.first_threshold) for x in logits]


class MatchingTwin(Twin):
    """Has no embedding: a distance of its own compares two samples' local features."""

    paper_loss = "cross-entropy"
    paper_head = "match"
    usual_spread: float  # distances to several references are scaled by their spread against this

    def __init__(self, head: str = "match", unit_embeddings: bool = False) -> None:
        super().__init__(head, unit_embeddings)
        self.threshold = nn.ParameterDict({"bias": nn.Parameter(torch.zeros(1))})

    def match(self, reference: list[Tensor], query: list[Tensor]) -> Tensor:
        """Distances of [pairs][1]."""
        raise NotImplementedError

    def compare(self, reference: list[Tensor], query: list[Tensor]) -> list[Tensor]:
        return [self.match(reference, query) + self.threshold["bias"]]
