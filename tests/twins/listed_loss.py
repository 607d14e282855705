"""The losses over a list of pairs, whose rows are: first, second, forged, weight.

Neighbours with one `first` are a group. Each genuine pair of a group is set against all its forged
pairs, in proportion to their weights, or against the one that mining chooses.
"""

from collections.abc import Iterator
from itertools import groupby

import torch
from torch import Tensor

from losses import contrastive, distances, inverse_supervision, triplet


def triplets_of(
    pairs: Tensor, distance: list[float], mining: str
) -> Iterator[tuple[int, int, float]]:
    """The genuine pair, the forged pair and the weight of each."""
    anchor, _, is_forged, weight = pairs.T.tolist()
    for _, members in groupby(range(len(pairs)), key=anchor.__getitem__):
        group = list(members)
        forged = [pair for pair in group if is_forged[pair] and weight[pair] > 0]
        nearest_first = sorted(forged, key=distance.__getitem__)
        for genuine in [pair for pair in group if forged and not is_forged[pair]]:
            further = [pair for pair in nearest_first if distance[pair] > distance[genuine]]
            chosen = {
                "all": forged,
                "hard": nearest_first[:1],
                "semi-hard": further[:1] or nearest_first[-1:],
            }[mining]
            total = sum(weight[pair] for pair in chosen)
            for pair in chosen:
                yield genuine, pair, weight[genuine] * weight[pair] / total


def embedding_loss(embeddings: Tensor, pairs: Tensor, settings: dict[str, str]) -> Tensor:
    first, second, forged, weights = pairs.T
    distance = distances(embeddings[first.long()], embeddings[second.long()], settings["distance"])
    margins = float(settings["genuine_margin"]), float(settings["forged_margin"])
    of_pairs = contrastive(distance, forged > 0, *margins)
    if (settings["loss"], settings["mining"]) == ("contrastive", "all"):
        return torch.sum(weights * of_pairs)

    compared = distance.square() if settings["squared"] == "true" else distance
    loss = distance.new_zeros([])
    for near, far, weight in triplets_of(pairs, distance.tolist(), settings["mining"]):
        if settings["loss"] == "contrastive":
            loss = loss + weight * (of_pairs[near] + of_pairs[far])
        else:  # a triplet weighs as much as its two pairs
            loss = loss + 2 * weight * triplet(compared[near], compared[far], margins[1])
    return loss


def head_loss(logits: list[Tensor], logit_weights: list[float], pairs: Tensor) -> Tensor:
    _, _, forged, weights = pairs.T
    return torch.sum(weights * inverse_supervision(logits, logit_weights, forged > 0))
