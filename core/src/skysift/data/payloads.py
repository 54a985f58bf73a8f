"""The contract for data that do not fit in columns, such as spectra, light curves or images."""

from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np
import pyarrow as pa


class Payload(Protocol):
    """One item for each row of a batch of `Stars`. Feature steps read it; no model file ever holds it."""

    def take(self, rows: np.ndarray) -> Self:
        """The items at these indices, which may repeat or be none."""

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """The batches end to end. Raise `InputError` if they disagree, as in their units."""

    def summary(self) -> pa.Table:
        """A few numeric columns that describe each item, for `skysift inspect`."""
