"""A graph over the training rows, which new stars can join."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from skysift.learning import State


class StarGraph(ABC):
    """Edges as neighbour tables: row `i` lists the training rows that star `i` hears from.

    Each row is nearest first and padded with -1, so the table's width caps the degree.
    """

    neighbours: np.ndarray
    """The table of the training rows themselves."""

    @abstractmethod
    def link(self, x: np.ndarray) -> np.ndarray:
        """The table of new stars. They hear from training rows only, never from each other."""

    @abstractmethod
    def save(self) -> State: ...

    def summary(self) -> dict[str, Any]:
        """JSON values that describe the graph, shown by `evaluate` and kept in `metrics.json`."""
        return {}
