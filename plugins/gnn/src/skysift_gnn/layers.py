"""The graph layers. Their parameters have DGL's names and shapes, so weights pass between the two.

Thin matrix products run twice as fast 16 wide as 15 wide. So a layer may append a few spare columns to its
output, and whatever reads it gives them no weight.
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from skysift_gnn.activations import relu
from skysift_gnn.edges import POOLED_TOGETHER, Edges
from skysift_gnn.lstm import last_state


def _widened(values: Tensor, multiple: int = 4) -> Tensor:
    return functional.pad(values, (0, -values.shape[-1] % multiple))


def weight_for(h: Tensor, weight: Tensor, multiple: int = 4) -> Tensor:
    """`weight`, inputs by outputs, with zero rows for the spare columns of `h`, and some of its own."""
    spare = 0, -weight.shape[1] % multiple, 0, h.shape[1] - len(weight)
    return functional.pad(weight, spare).contiguous()


def _convolve(edges: Edges, h: Tensor, bias: Tensor, heard: Tensor, own: Tensor | None = None) -> Tensor:
    """`bias + edges.mean(h) @ heard + h @ own`, in the order that costs least."""
    bias, heard = _widened(bias), weight_for(h, heard)
    own = None if own is None else weight_for(h, own)
    if not h.requires_grad:
        weight = torch.vstack([bias, heard] if own is None else [bias, heard, own])
        return edges.fixed_inputs(h, with_own=own is not None) @ weight
    # Multiplying first leaves less to move along the edges, unless a batch has many more sources than stars.
    if edges.stars == edges.sources and heard.shape[1] < heard.shape[0]:
        if own is None:
            return edges.mean(h @ heard).add_(bias)
        return edges.own_plus_mean(h @ torch.hstack([own, heard])).add_(bias)
    total = torch.addmm(bias, edges.mean(h), heard)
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
            heard = relu(largest.add_(_widened(self.fc_pool.bias, POOLED_TOGETHER)))
        else:
            heard = last_state(self.lstm, edges.gather(h[:, : len(weight)]), edges.degree)
        total = torch.addmm(_widened(bias), heard, weight_for(heard, weight))
        return total.addmm_(edges.own(h), weight_for(h, own))


class GcnLayer(nn.Module):
    """Graph convolution (Kipf & Welling 2016), with each edge weighted by 1 / its listener's degree.

    The symmetric weight counts a source's listeners too, so one pool star would change another's score.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        return _convolve(edges, h, self.bias, self.weight)


class GatLayer(nn.Module):
    """Graph attention (Veličković et al. 2018). The heads' outputs stand side by side."""

    def __init__(self, inputs: int, outputs: int, heads: int) -> None:
        super().__init__()
        self.fc = nn.Linear(inputs, outputs, bias=False)
        self.attn_l = nn.Parameter(torch.zeros(1, heads, outputs // heads))
        self.attn_r = nn.Parameter(torch.zeros(1, heads, outputs // heads))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        _, count, units = self.attn_l.shape
        heads = []
        for weight, speaking, listening in zip(
            self.fc.weight.chunk(count), _widened(self.attn_l[0]), _widened(self.attn_r[0]), strict=True
        ):
            message = h @ weight_for(h, weight.T)
            score = edges.gather_values(message @ speaking) + edges.own(message @ listening)[:, None]
            attention = torch.where(edges.present, functional.leaky_relu(score, 0.2), -torch.inf).softmax(1)
            heads.append(edges.weighted_sum(message, attention)[:, :units])
        return torch.cat(heads, dim=1).add_(self.bias)
