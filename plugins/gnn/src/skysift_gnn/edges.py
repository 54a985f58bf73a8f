"""One layer's edges as a dense table, and the ways to aggregate over it.

torch's own gathers sort or scatter in every backward pass. Here the edges are grouped by source once, which
makes the backward pass the same fast gather as the forward one.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

# Values gathered at a time: few enough to stay in the processor's cache.
CHUNK = 2**20
# `Edges.maximum` is fast for a multiple of this many features.
POOLED_TOGETHER = 8


class BySource(NamedTuple):
    """The edges in order of source: their places in the table, their stars, and where each source's start."""

    edge: Tensor
    star: Tensor
    start: Tensor


class Edges:
    """Star `i` hears from the sources `neighbours[i]`, padded with -1. Source `i` is the star itself.

    A star with no neighbour hears from itself, so that it looks like a star among close relatives and not
    like one among zeros. With `self_loops` every star does.
    """

    def __init__(self, neighbours: np.ndarray, sources: int, self_loops: bool, device: torch.device) -> None:
        stars = np.arange(len(neighbours))
        table = np.hstack([stars[:, None], neighbours] if self_loops else [neighbours], dtype=np.int32)
        table[:, 0] = np.where(table[:, 0] < 0, stars, table[:, 0])
        present = table >= 0
        if not present.all():
            # A gap repeats the first neighbour, which changes no maximum and gets no weight in a sum.
            table = np.where(present, table, table[:, :1])
        self.stars, self.width = table.shape
        self.sources = sources
        self.table = torch.as_tensor(table, device=device)
        self.present = torch.as_tensor(present, device=device)
        self._fixed: dict[bool, tuple[Tensor, Tensor]] = {}

    def own(self, h: Tensor) -> Tensor:
        """The stars' rows among the sources'."""
        return h if self.stars == self.sources else h[: self.stars]

    def mean(self, h: Tensor) -> Tensor:
        return _Mean.apply(h, self)

    def own_plus_mean(self, h: Tensor) -> Tensor:
        """The left half of a star's own row, plus the mean of the right halves of its neighbours' rows."""
        return _Mean.apply(h.view(2 * self.sources, -1), self._halves)

    def fixed_inputs(self, h: Tensor, with_own: bool) -> Tensor:
        """1, the neighbours' mean, and perhaps the star's own features. A full-batch fit makes them once."""
        if with_own not in self._fixed or self._fixed[with_own][0] is not h:
            parts = [h.new_ones(self.stars, 1), self.mean(h), *([self.own(h)] if with_own else [])]
            self._fixed[with_own] = h, torch.hstack(parts)
        return self._fixed[with_own][1]

    def weighted_sum(self, h: Tensor, weights: Tensor) -> Tensor:
        """`weights` has the table's shape, and zero in its gaps."""
        return _WeightedSum.apply(h, weights, self)

    def maximum(self, h: Tensor) -> Tensor:
        return _Maximum.apply(h, self)

    def gather(self, h: Tensor) -> Tensor:
        """Every neighbour's features: stars by neighbours by features."""
        return _Gather.apply(h, self)

    def gather_values(self, values: Tensor) -> Tensor:
        """One number for each neighbour, in the table's shape."""
        return values.index_select(0, self.table.ravel()).view_as(self.table)

    def gather_in_chunks(self, h: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """`gather`, without gradients, for a few stars at a time."""
        step = CHUNK // (self.width * h.shape[1]) + 1 if h.is_cpu else self.stars
        for start in range(0, self.stars, step):
            stars = slice(start, start + step)
            yield stars, _rows(h, self.table[stars])

    @cached_property
    def degree(self) -> Tensor:
        return self.present.sum(dim=1)

    @cached_property
    def shares(self) -> Tensor:
        """Each edge's weight in its star's mean."""
        return self.present / self.degree[:, None]

    @cached_property
    def shares_by_source(self) -> Tensor:
        return self.shares.ravel().index_select(0, self.by_source.edge)

    @cached_property
    def _halves(self) -> "Edges":
        right = torch.where(self.present, 2 * self.table + 1, -1).cpu().numpy()
        table = np.column_stack([2 * np.arange(self.stars), right])
        halves = Edges(table, 2 * self.sources, False, self.table.device)
        halves.shares = functional.pad(self.shares, (1, 0), value=1)
        return halves

    @cached_property
    def by_source(self) -> BySource:
        table = self.table.cpu().numpy()
        places = np.arange(table.size + 1, dtype=np.int32)
        matrix = csr_array(
            (places[:-1], table.ravel(), places[:: self.width]), (self.stars, self.sources)
        ).tocsc()
        parts = matrix.data, matrix.indices, matrix.indptr[:-1]
        return BySource(*(torch.as_tensor(part).to(self.table) for part in parts))


def _sums(h: Tensor, rows: Tensor, weights: Tensor | None = None, starts: Tensor | None = None) -> Tensor:
    """Add up `h[rows] * weights`: along each line of a table, or from each of `starts` to the next."""
    if weights is not None:
        weights = weights.detach().to(h.dtype).contiguous()
    # Detached, or torch takes a slower path that prepares for its own backward pass.
    return functional.embedding_bag(
        rows, h.detach().contiguous(), starts, mode="sum", per_sample_weights=weights
    )


def _rows(h: Tensor, table: Tensor) -> Tensor:
    """`h[table]`, as sums of one row: that kernel fetches ahead, and is up to three times faster."""
    return _sums(h, table.reshape(-1, 1)).view(*table.shape, -1)


class _Mean(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, edges: Edges) -> Tensor:
        ctx.edges = edges
        return _sums(h, edges.table, edges.shares)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        _, star, start = ctx.edges.by_source
        return _sums(gradient, star, ctx.edges.shares_by_source, start), None


class _WeightedSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, weights: Tensor, edges: Edges) -> Tensor:
        ctx.save_for_backward(h, weights)
        ctx.edges = edges
        return _sums(h, edges.table, weights)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        h, weights = ctx.saved_tensors
        edge, star, start = ctx.edges.by_source
        to_weights = torch.empty_like(weights)
        ones = h.new_ones(h.shape[1])
        for stars, heard in ctx.edges.gather_in_chunks(h):
            to_weights[stars] = heard.mul_(gradient[stars, None]) @ ones
        return _sums(gradient, star, weights.ravel().index_select(0, edge), start), to_weights, None


class _Maximum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, edges: Edges) -> Tensor:
        features = h.shape[1]
        largest = h.new_empty(edges.stars, features)
        ctx.edges, ctx.winners = edges, []
        # Image pooling is torch's only vectorised maximum that also says where it was. Each star is an image
        # one pixel high.
        for stars, heard in edges.gather_in_chunks(h):
            image = heard.view(-1, 1, edges.width, features).permute(0, 3, 1, 2)
            value, slot = functional.max_pool2d(image, (1, edges.width), return_indices=True)
            largest[stars] = value.flatten(1)
            ctx.winners.append((stars, edges.table[stars].gather(1, slot.flatten(1))))
        return largest

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        features = gradient.shape[1]
        to_h = gradient.new_zeros(ctx.edges.sources, features)
        columns = torch.arange(features, device=gradient.device)
        for stars, winner in ctx.winners:
            cells = winner.long().mul_(features).add_(columns)
            to_h.view(-1).scatter_add_(0, cells.ravel(), gradient[stars].ravel())
        return to_h, None


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, edges: Edges) -> Tensor:
        ctx.edges = edges
        return _rows(h, edges.table)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        edge, _, start = ctx.edges.by_source
        return _sums(gradient.flatten(0, 1), edge, starts=start), None
