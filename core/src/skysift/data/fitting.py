"""What a resampler, a graph builder or a model is given for one fit."""

from dataclasses import dataclass, replace

import numpy as np

from skysift.data.task import Task


@dataclass(frozen=True)
class FitContext:
    """The circumstances of one fit. A result may depend on `seed`, and never on `threads`."""

    task: Task
    seed: int = 0
    threads: int = 1
    feature_names: tuple[str, ...] = ()
    fold: int = 0
    folds: int = 1
    started: float = 0.0
    """`time.monotonic()` when training began, for a model with a time budget."""


@dataclass(frozen=True)
class Sample:
    """Training rows as a resampler, a graph builder or a model sees them."""

    x: np.ndarray
    y: np.ndarray
    star: np.ndarray
    """Rows of one star share a number. A row mixed from several stars has -1."""
    synthetic: np.ndarray
    weight: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray) -> "Sample":
        weight = None if self.weight is None else self.weight[rows]
        return Sample(self.x[rows], self.y[rows], self.star[rows], self.synthetic[rows], weight)

    def with_synthetic(self, x: np.ndarray, y: np.ndarray) -> "Sample":
        """Append made-up rows, marked as such."""
        return replace(
            self,
            x=np.concatenate([self.x, x]),
            y=np.concatenate([self.y, y]),
            star=np.pad(self.star, (0, len(y)), constant_values=-1),
            synthetic=np.pad(self.synthetic, (0, len(y)), constant_values=True),
            weight=None if self.weight is None else np.pad(self.weight, (0, len(y)), constant_values=1),
        )
