"""The graph layers. Their parameters have DGL's names and shapes, so weights can be exchanged with DGL.

A thin matrix product runs twice as fast with 16 columns as with 15. A layer may therefore pad its output with
a few extra columns, to which the next layer gives zero weight.
"""

import math
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from skysift_gnn.activations import relu
from skysift_gnn.edges import POOLED_TOGETHER, Edges
from skysift_gnn.lstm import last_state


def _padding(size: int, multiple: int) -> int:
    """Return how much to add to `size` to reach the next multiple of `multiple`."""
    return math.ceil(size / multiple) * multiple - size


def _padded(values: Tensor, multiple: int = 4) -> Tensor:
    return functional.pad(values, (0, _padding(values.shape[-1], multiple)))


def weight_for(h: Tensor, weight: Tensor, multiple: int = 4) -> Tensor:
    """Pad `weight` (inputs by outputs) with zero rows to match `h`, and zero columns up to a `multiple`."""
    extra_columns, extra_rows = _padding(weight.shape[1], multiple), h.shape[1] - len(weight)
    return functional.pad(weight, (0, extra_columns, 0, extra_rows)).contiguous()


def _convolve(edges: Edges, h: Tensor, bias: Tensor, neigh: Tensor, own: Tensor | None = None) -> Tensor:
    """Compute `bias + edges.mean(h) @ neigh + h @ own`, in whichever order is cheapest."""
    bias, neigh = _padded(bias), weight_for(h, neigh)
    own = None if own is None else weight_for(h, own)
    if not h.requires_grad:
        weight = torch.vstack([bias, neigh] if own is None else [bias, neigh, own])
        return edges.fixed_inputs(h, with_own=own is not None) @ weight
    # Multiplying first leaves fewer features to aggregate. It does not pay if there are more sources than
    # stars.
    if edges.stars == edges.sources and neigh.shape[1] < neigh.shape[0]:
        if own is None:
            return edges.mean(h @ neigh).add_(bias)
        return edges.own_plus_mean(h @ torch.hstack([own, neigh])).add_(bias)
    total = torch.addmm(bias, edges.mean(h), neigh)
    return total if own is None else total.addmm_(edges.own(h), own)


class SageLayer(nn.Module):
    """GraphSAGE (Hamilton et al. 2017): one weight for the star, another for its neighbours' aggregate."""

    def __init__(self, inputs: int, outputs: int, aggregator: Literal["mean", "pool", "lstm"]) -> None:
        super().__init__()
        self.aggregator = aggregator
        self.fc_self = nn.Linear(inputs, outputs)
        self.fc_neigh = nn.Linear(inputs, outputs, bias=False)
        if aggregator == "pool":
            self.fc_pool = nn.Linear(inputs, inputs)
        if aggregator == "lstm":
            self.lstm = nn.LSTM(inputs, inputs)

    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        bias, own, weight = self.fc_self.bias, self.fc_self.weight.T, self.fc_neigh.weight.T
        if self.aggregator == "mean":
            return _convolve(edges, h, bias, weight, own)
        if self.aggregator == "pool":
            largest = edges.maximum(h @ weight_for(h, self.fc_pool.weight.T, POOLED_TOGETHER))
            neigh = relu(largest.add_(_padded(self.fc_pool.bias, POOLED_TOGETHER)))
        else:
            neigh = last_state(self.lstm, edges.gather(h[:, : len(weight)]), edges.degree)
        total = torch.addmm(_padded(bias), neigh, weight_for(neigh, weight))
        return total.addmm_(edges.own(h), weight_for(h, own))


class GcnLayer(nn.Module):
    """Graph convolution (Kipf & Welling 2016), with each edge weighted by 1 / the in-degree of its target.

    The usual symmetric normalisation also uses the source's out-degree, which would let one pool star change
    another's score.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        return _convolve(edges, h, self.bias, self.weight)


class GatLayer(nn.Module):
    """Graph attention (Veličković et al. 2018). The outputs of the heads are concatenated."""

    def __init__(self, inputs: int, outputs: int, heads: int) -> None:
        super().__init__()
        self.fc = nn.Linear(inputs, outputs, bias=False)
        self.attn_l = nn.Parameter(torch.zeros(1, heads, outputs // heads))
        self.attn_r = nn.Parameter(torch.zeros(1, heads, outputs // heads))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        _, count, units = self.attn_l.shape
        heads = []
        for weight, source_attention, target_attention in zip(
            self.fc.weight.chunk(count), _padded(self.attn_l[0]), _padded(self.attn_r[0]), strict=True
        ):
            message = h @ weight_for(h, weight.T)
            score = (
                edges.gather_values(message @ source_attention)
                + edges.own(message @ target_attention)[:, None]
            )
            attention = torch.where(edges.present, functional.leaky_relu(score, 0.2), -torch.inf).softmax(1)
            heads.append(edges.weighted_sum(message, attention)[:, :units])
        return torch.cat(heads, dim=1).add_(self.bias)
