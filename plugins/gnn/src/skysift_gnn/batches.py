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
        """Every training star, in this order."""
        position = np.append(np.argsort(order), -1)
        edges = self._edges(position[self.neighbours[order]], len(order))
        return [edges] * self.depth, self.features[order]

    def neighbours_together(self) -> np.ndarray:
        """An order of the stars in which neighbours are near in memory, so that the cache holds them."""
        star, slot = np.nonzero(self.neighbours >= 0)
        links = np.ones(len(star), dtype=bool), (star, self.neighbours[star, slot])
        return reverse_cuthill_mckee(csr_array(links, (len(self.neighbours),) * 2)).astype(np.int64)

    def around(self, features: Tensor, neighbours: np.ndarray) -> Batch:
        """Stars with these features and neighbours, then the training stars they hear from, hop by hop."""
        layers: list[Edges] = []
        parts = [features]
        for hop in range(self.depth):
            heard, position = self._distinct(neighbours, first=len(neighbours))
            layers.insert(0, self._edges(position, len(neighbours) + len(heard)))
            parts.append(self.features.index_select(0, torch.as_tensor(heard, device=features.device)))
            if hop + 1 < self.depth:
                neighbours = np.concatenate([neighbours, self.neighbours[heard]])
        return layers, torch.cat(parts)

    def for_scoring(self, features: Tensor, neighbours: np.ndarray, nearest: int | None) -> Iterator[Batch]:
        """New stars, a chunk at a time. Every star hears from only its `nearest` neighbours."""
        graph = replace(self, neighbours=self.neighbours[:, :nearest])
        for start in range(0, len(features), SCORED_TOGETHER):
            stars = slice(start, start + SCORED_TOGETHER)
            yield graph.around(features[stars], neighbours[stars, :nearest])

    def sampled(self, fanout: int, random: np.random.Generator) -> Self:
        """At most `fanout` neighbours a star, evenly spaced from a random start: all are equally likely."""
        if fanout >= self.neighbours.shape[1]:
            return self
        span = np.maximum(np.count_nonzero(self.neighbours >= 0, axis=1, keepdims=True), fanout)
        slots = (random.integers(span) + np.arange(fanout) * span) // fanout
        return replace(self, neighbours=np.take_along_axis(self.neighbours, slots, axis=1))

    def _distinct(self, neighbours: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
        """The training rows in a table, and the table with them renumbered from `first`, without a sort."""
        # The padding, -1, lands in the extra last cell.
        seen = np.zeros(len(self.neighbours) + 1, dtype=bool)
        seen[neighbours] = True
        rows = np.flatnonzero(seen[:-1])
        position = np.empty(len(seen), dtype=np.int32)
        position[rows], position[-1] = np.arange(first, first + len(rows)), -1
        return rows, position.take(neighbours)

    def _edges(self, neighbours: np.ndarray, sources: int) -> Edges:
        return Edges(neighbours, sources, self.self_loops, self.features.device)
