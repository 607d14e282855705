"""The losses, each as one term a pair or triplet."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from twin import Twin

NORMS = {"manhattan": 1, "euclidean": 2, "minkowski": 3}


def widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def distances(first: Tensor, second: Tensor, metric: str = "euclidean") -> Tensor:
    result: Tensor = torch.linalg.vector_norm(widened(first) - widened(second), NORMS[metric], 1)
    return result


def contrastive(
    distance: Tensor, forged: Tensor, genuine_margin: float = 0, forged_margin: float = 1
) -> Tensor:
    """Genuine pairs are pulled within one margin, forged ones beyond the other."""
    excess = torch.where(forged, forged_margin - distance, distance - genuine_margin)
    return excess.relu().square() / 2


def triplet(to_genuine: Tensor, to_forged: Tensor, margin: float) -> Tensor:
    return (margin + to_genuine - to_forged).relu()


def inverse_supervision(
    logits: Sequence[Tensor], logit_weights: Sequence[float], forged: Tensor
) -> Tensor:
    """The weighted cross-entropy of several heads; with one head, plain cross-entropy."""
    terms = []
    for head, weight in zip(logits, logit_weights, strict=True):
        wide = widened(head).squeeze(1)
        truth = forged.to(wide.dtype)
        terms.append(
            weight * functional.binary_cross_entropy_with_logits(wide, truth, reduction="none")
        )
    return sum(terms[1:], start=terms[0])


def images_per_group(twin: Twin) -> int:
    return 3 if twin.paper_loss == "triplet" else 2


def disjoint_loss(twin: Twin, images: Tensor) -> Tensor:
    """The paper's loss as in models/training/random_step.h.

    Neighbours form pairs, alternately genuine and forged, or triplets: anchor, genuine, forgery.
    """
    group = images_per_group(twin)
    grouped = [x.unflatten(0, (-1, group)) for x in twin.encode(images)]
    if twin.paper_loss == "triplet":
        anchor, genuine, forgery = grouped[0].unbind(1)
        loss = triplet(distances(anchor, genuine), distances(anchor, forgery), margin=0.4).mean()
        reference, query = [torch.cat([anchor, anchor])], [torch.cat([genuine, forgery])]
        forged = torch.arange(2 * len(anchor), device=images.device) >= len(anchor)
    else:
        members = [x.unbind(1) for x in grouped]
        reference, query = [pair[0] for pair in members], [pair[1] for pair in members]
        forged = torch.arange(len(query[0]), device=images.device) % 2 == 1
        if twin.paper_loss == "contrastive":
            return contrastive(distances(reference[0], query[0]), forged).mean()
    logits = twin.sharpened(twin.compare(reference, query))
    of_head = inverse_supervision(logits, twin.logit_weights, forged).mean()
    return loss + of_head if twin.paper_loss == "triplet" else of_head
