"""The payload: a batch of light curves, each of its own length."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from skysift.tables import described


@dataclass(frozen=True)
class Curve:
    """One star's good measurements, in order of time."""

    time: np.ndarray
    mag: np.ndarray
    error: np.ndarray


@dataclass(frozen=True)
class LightCurves:
    curves: Sequence[Curve]

    def take(self, rows: np.ndarray) -> Self:
        return type(self)([self.curves[row] for row in rows])

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        return cls([curve for batch in batches for curve in batch.curves])

    def summary(self) -> pa.Table:
        epochs = [len(curve.time) for curve in self.curves]
        baseline = [np.ptp(curve.time) if len(curve.time) else np.nan for curve in self.curves]
        fields = [described("epochs", pa.int64()), described("baseline", pa.float64(), unit="d")]
        return pa.table([epochs, baseline], schema=pa.schema(fields))
