"""The nearest-neighbour graph."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from skysift import FitContext, GraphBuilder, Sample, StarGraph, State
from skysift_graphs.neighbours import NeighbourSearch, describe_edges
from skysift_graphs.whitening import Whitening


class KnnGraph(GraphBuilder):
    """Links each star to the training stars nearest in Mahalanobis distance. No star is left isolated."""

    neighbours: int = Field(16, ge=1, le=256)
    """How many neighbours each star has."""
    dimensions: int = Field(8, ge=1)
    """Distance is measured in at most this many principal components."""

    def build(self, sample: Sample, context: FitContext) -> StarGraph:
        whitening = Whitening.learn(sample.x, self.dimensions)
        points = whitening.apply(sample.x)
        search = NeighbourSearch(points, np.arange(len(points)), self.neighbours)
        table, _ = search.among_themselves(np.inf, context.threads)
        return NearestStars(whitening, points, table, describe_edges(table, sample.y, context.task.classes))

    def load(self, state: State) -> StarGraph:
        return NearestStars(**{**state, "whitening": Whitening(**state["whitening"])})


@dataclass
class NearestStars(StarGraph):
    whitening: Whitening
    points: np.ndarray
    neighbours: np.ndarray
    figures: dict[str, Any]

    def link(self, x: np.ndarray) -> np.ndarray:
        return self._search.around(self.whitening.apply(x), np.inf)[0]

    def save(self) -> State:
        return asdict(self)

    def summary(self) -> dict[str, Any]:
        return self.figures

    @cached_property
    def _search(self) -> NeighbourSearch:
        return NeighbourSearch(self.points, np.arange(len(self.points)), self.neighbours.shape[1])
