"""The contracts for a graph over the training rows, which new stars can join."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from skysift.contracts.component import Component
from skysift.data.fitting import FitContext, Sample
from skysift.data.task import State


class StarGraph(ABC):
    """Edges as neighbour tables: row `i` lists the training rows that send messages to star `i`.

    Each row is nearest first and padded with -1, so the table's width caps the degree.
    """

    neighbours: np.ndarray
    """The table of the training rows themselves."""

    @abstractmethod
    def link(self, x: np.ndarray) -> np.ndarray:
        """The table of new stars. Their neighbours are training rows only, never each other."""

    @abstractmethod
    def save(self) -> State: ...

    def summary(self) -> dict[str, Any]:
        """JSON values that describe the graph, shown by `evaluate` and kept in `metrics.json`."""
        return {}


class GraphBuilder(Component):
    """Links one fold's training rows to similar ones."""

    @abstractmethod
    def build(self, sample: Sample, context: FitContext) -> StarGraph: ...

    @abstractmethod
    def load(self, state: State) -> StarGraph: ...
