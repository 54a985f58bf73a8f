"""A batch of spectra, each on its own log-wavelength grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pyarrow as pa

from skysift.errors import InputError
from skysift_tables import described


@dataclass(frozen=True)
class Spectra:
    """Pixel `j` of row `i` lies at `10 ** (log_start[i] + log_step[i] * j)` angstrom.

    `flux` and `ivar` are finite float32, one row a spectrum. Bad pixels and padding have `ivar == 0`.
    """

    flux: np.ndarray
    ivar: np.ndarray
    log_start: np.ndarray
    log_step: np.ndarray
    medium: Literal["air", "vacuum"]
    grid: np.ndarray | None = None
    """The vacuum wavelengths that all rows share, once they are in the rest frame."""

    def wavelengths(self, row: int) -> np.ndarray:
        return 10 ** (self.log_start[row] + self.log_step[row] * np.arange(self.flux.shape[1]))

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            flux=self.flux[rows],
            ivar=self.ivar[rows],
            log_start=self.log_start[rows],
            log_step=self.log_step[rows],
        )

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """Stack batches, padded to the widest. They must share their medium and their grid."""
        if len({batch.medium for batch in batches}) > 1:
            raise InputError("Spectra in air and in vacuum cannot be joined. Convert them to one medium.")
        if len({None if batch.grid is None else batch.grid.tobytes() for batch in batches}) > 1:
            raise InputError("Spectra on different grids cannot be joined. Resample them all to one grid.")
        width = max(batch.flux.shape[1] for batch in batches)

        def padded(pixels: np.ndarray) -> np.ndarray:
            return np.pad(pixels, ((0, 0), (0, width - pixels.shape[1])))

        return replace(
            batches[0],
            flux=np.concatenate([padded(batch.flux) for batch in batches]),
            ivar=np.concatenate([padded(batch.ivar) for batch in batches]),
            log_start=np.concatenate([batch.log_start for batch in batches]),
            log_step=np.concatenate([batch.log_step for batch in batches]),
        )

    def summary(self) -> pa.Table:
        """Each spectrum's first and last good wavelength, and its number of good pixels."""
        good, table = self.ivar > 0, {}
        last = good.shape[1] - 1 - good[:, ::-1].argmax(axis=1)
        for name, pixel in {"first_good": good.argmax(axis=1), "last_good": last}.items():
            table[name] = np.where(good.any(axis=1), 10 ** (self.log_start + self.log_step * pixel), np.nan)
        fields = [described(name, pa.float64(), unit="Angstrom") for name in table]
        return pa.table(table, schema=pa.schema(fields)).append_column("good_pixels", [good.sum(axis=1)])
