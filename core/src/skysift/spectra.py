"""A batch of spectra, each on its own log-wavelength grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Spectra:
    """Pixel `j` of row `i` lies at `10 ** (log_start[i] + log_step[i] * j)` angstrom.

    `flux` and `ivar` are float32, one row a spectrum. Bad pixels and padding have `ivar == 0`.
    """

    flux: np.ndarray
    ivar: np.ndarray
    log_start: np.ndarray
    log_step: np.ndarray
    medium: Literal["air", "vacuum"]

    def take(self, rows: np.ndarray) -> "Spectra":
        return Spectra(
            self.flux[rows], self.ivar[rows], self.log_start[rows], self.log_step[rows], self.medium
        )

    @staticmethod
    def concatenate(batches: Sequence["Spectra"]) -> "Spectra":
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
