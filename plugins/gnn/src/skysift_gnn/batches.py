"""The part of the graph that some stars' scores depend on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from torch import Tensor

from skysift_gnn.edges import Edges

SCORED_TOGETHER = 16_384

Batch = tuple[list[Edges], Tensor]
"""Each layer's edges, and the features of the first layer's sources."""


@dataclass(frozen=True)
class TrainingGraph:
    """The training stars' inputs and neighbour table, as a network of `depth` layers reads them."""

    features: Tensor
    neighbours: np.ndarray
    depth: int
    self_loops: bool

    def whole(self, order: np.ndarray) -> Batch:
        """Return a batch of all the training stars, in the given order."""
        position = np.append(np.argsort(order), -1)
        edges = self._edges(position[self.neighbours[order]], len(order))
        return [edges] * self.depth, self.features[order]

    def neighbours_together(self) -> np.ndarray:
        """Order the stars so that neighbours are close in memory, which makes better use of the cache."""
        star, slot = np.nonzero(self.neighbours >= 0)
        links = np.ones(len(star), dtype=bool), (star, self.neighbours[star, slot])
        return reverse_cuthill_mckee(csr_array(links, (len(self.neighbours),) * 2)).astype(np.int64)

    def around(self, features: Tensor, neighbours: np.ndarray) -> Batch:
        """Return a batch for these stars, adding the training stars in their neighbourhood hop by hop."""
        layers: list[Edges] = []
        parts = [features]
        for hop in range(self.depth):
            reached, position = self._distinct(neighbours, first=len(neighbours))
            layers.insert(0, self._edges(position, len(neighbours) + len(reached)))
            parts.append(self.features.index_select(0, torch.as_tensor(reached, device=features.device)))
            if hop + 1 < self.depth:
                neighbours = np.concatenate([neighbours, self.neighbours[reached]])
        return layers, torch.cat(parts)

    def for_scoring(self, features: Tensor, neighbours: np.ndarray, nearest: int | None) -> Iterator[Batch]:
        """Yield batches of new stars. Every star aggregates over only its `nearest` neighbours."""
        graph = replace(self, neighbours=self.neighbours[:, :nearest])
        for start in range(0, len(features), SCORED_TOGETHER):
            stars = slice(start, start + SCORED_TOGETHER)
            yield graph.around(features[stars], neighbours[stars, :nearest])

    def sampled(self, fanout: int, random: np.random.Generator) -> Self:
        """Sample up to `fanout` neighbours per star. Systematic sampling makes all equally likely."""
        if fanout >= self.neighbours.shape[1]:
            return self
        span = np.maximum(np.count_nonzero(self.neighbours >= 0, axis=1, keepdims=True), fanout)
        slots = (random.integers(span) + np.arange(fanout) * span) // fanout
        return replace(self, neighbours=np.take_along_axis(self.neighbours, slots, axis=1))

    def _distinct(self, neighbours: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct rows in a neighbour table, and the table with them renumbered from `first`."""
        # A mask avoids the sort in np.unique. The padding value, -1, indexes its extra last element.
        seen = np.zeros(len(self.neighbours) + 1, dtype=bool)
        seen[neighbours] = True
        rows = np.flatnonzero(seen[:-1])
        position = np.empty(len(seen), dtype=np.int32)
        position[rows], position[-1] = np.arange(first, first + len(rows)), -1
        return rows, position.take(neighbours)

    def _edges(self, neighbours: np.ndarray, sources: int) -> Edges:
        return Edges(neighbours, sources, self.self_loops, self.features.device)
