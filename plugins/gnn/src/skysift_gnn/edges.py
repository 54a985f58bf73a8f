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

# The number of values to gather at a time, which is small enough to stay in the CPU cache.
CHUNK = 2**20
# `Edges.maximum` is fast for a multiple of this many features.
POOLED_TOGETHER = 8


class BySource(NamedTuple):
    """The edges sorted by source: their indices in the table, their stars, and each source's offset."""

    edge: Tensor
    star: Tensor
    start: Tensor


class Edges:
    """Star `i` aggregates over the sources `neighbours[i]`, padded with -1. Source `i` is the star itself.

    A star with no neighbours gets a self-loop, so that its aggregate resembles that of a star with very
    similar neighbours instead of being zero. With `self_loops`, every star gets one.
    """

    def __init__(self, neighbours: np.ndarray, sources: int, self_loops: bool, device: torch.device) -> None:
        stars = np.arange(len(neighbours))
        table = np.hstack([stars[:, None], neighbours] if self_loops else [neighbours], dtype=np.int32)
        table[:, 0] = np.where(table[:, 0] < 0, stars, table[:, 0])
        present = table >= 0
        if not present.all():
            # Replace padding with the first neighbour. It cannot change a maximum, and has zero weight in
            # sums.
            table = np.where(present, table, table[:, :1])
        self.stars, self.width = table.shape
        self.sources = sources
        self.table = torch.as_tensor(table, device=device)
        self.present = torch.as_tensor(present, device=device)
        self._fixed: dict[bool, tuple[Tensor, Tensor]] = {}

    def own(self, h: Tensor) -> Tensor:
        """Select the rows of `h` that belong to the target stars, which come first among the sources."""
        return h if self.stars == self.sources else h[: self.stars]

    def mean(self, h: Tensor) -> Tensor:
        return _Mean.apply(h, self)

    def own_plus_mean(self, h: Tensor) -> Tensor:
        """The left half of a star's own row, plus the mean of the right halves of its neighbours' rows."""
        return _Mean.apply(h.view(2 * self.sources, -1), self._halves)

    def fixed_inputs(self, h: Tensor, with_own: bool) -> Tensor:
        """Stack a column of ones, the neighbours' mean and, if `with_own`, the star's own features.

        The result is cached, so that a full-batch fit computes it only once.
        """
        if with_own not in self._fixed or self._fixed[with_own][0] is not h:
            parts = [h.new_ones(self.stars, 1), self.mean(h), *([self.own(h)] if with_own else [])]
            self._fixed[with_own] = h, torch.hstack(parts)
        return self._fixed[with_own][1]

    def weighted_sum(self, h: Tensor, weights: Tensor) -> Tensor:
        """Sum the neighbours' features. `weights` has the table's shape, and is zero at the padding."""
        return _WeightedSum.apply(h, weights, self)

    def maximum(self, h: Tensor) -> Tensor:
        return _Maximum.apply(h, self)

    def gather(self, h: Tensor) -> Tensor:
        """Return every neighbour's features, with shape (stars, neighbours, features)."""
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
        """The edges for `own_plus_mean`, in which the two halves of each row are separate sources."""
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
    """Compute `h[table]` with `embedding_bag`, which prefetches memory and is up to three times faster."""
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
        grad_weights = torch.empty_like(weights)
        ones = h.new_ones(h.shape[1])
        for stars, gathered in ctx.edges.gather_in_chunks(h):
            grad_weights[stars] = gathered.mul_(gradient[stars, None]) @ ones
        return _sums(gradient, star, weights.ravel().index_select(0, edge), start), grad_weights, None


class _Maximum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, edges: Edges) -> Tensor:
        features = h.shape[1]
        largest = h.new_empty(edges.stars, features)
        ctx.edges, ctx.winners = edges, []
        # max_pool2d is torch's only vectorised maximum that also returns indices, so each star's neighbours
        # are treated as an image one pixel high.
        for stars, gathered in edges.gather_in_chunks(h):
            image = gathered.view(-1, 1, edges.width, features).permute(0, 3, 1, 2)
            value, slot = functional.max_pool2d(image, (1, edges.width), return_indices=True)
            largest[stars] = value.flatten(1)
            ctx.winners.append((stars, edges.table[stars].gather(1, slot.flatten(1))))
        return largest

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        features = gradient.shape[1]
        grad_h = gradient.new_zeros(ctx.edges.sources, features)
        columns = torch.arange(features, device=gradient.device)
        for stars, winner in ctx.winners:
            cells = winner.long().mul_(features).add_(columns)
            grad_h.view(-1).scatter_add_(0, cells.ravel(), gradient[stars].ravel())
        return grad_h, None


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, edges: Edges) -> Tensor:
        ctx.edges = edges
        return _rows(h, edges.table)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        edge, _, start = ctx.edges.by_source
        return _sums(gradient.flatten(0, 1), edge, starts=start), None
