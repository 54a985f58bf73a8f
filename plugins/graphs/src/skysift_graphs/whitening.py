"""Coordinates in which the training stars have unit covariance, so that distance is Mahalanobis distance."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from skysift import InputError

# A direction with less than this fraction of the largest variance holds only rounding error. This happens
# when colours are made from the same bands, for example.
SMALLEST_VARIANCE = 1e-9


def transform_rows(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Compute `rows @ matrix` without BLAS, whose rounding depends on the number of rows."""
    return np.einsum("ij,jk->ik", np.ascontiguousarray(rows), matrix)


def _varies(x: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Which features differ by more than rounding error."""
    low, high = x.min(axis=0, where=where, initial=np.inf), x.max(axis=0, where=where, initial=-np.inf)
    return high - low > 1e-12 * np.abs(high)


@dataclass(frozen=True)
class Whitening:
    """Principal components of the standardised features. Collinear and constant features do no harm."""

    mean: np.ndarray
    scale: np.ndarray
    """Zero for a feature that never varies."""
    loadings: np.ndarray
    """Has shape (components, features). `whitened @ loadings` gives back the standardised features."""

    @classmethod
    def learn(cls, x: np.ndarray, dimensions: int, weight: np.ndarray | None = None) -> Self:
        """Keep at most `dimensions` components, the largest first. `weight` is how much each star counts."""
        measured = np.isfinite(x)
        varies = _varies(x, measured)
        if not varies.any():
            raise InputError(
                "features: none varies among the training stars, so no star is nearer than another. "
                "Check the columns that the recipe reads."
            )
        weight = np.ones(len(x)) if weight is None else weight
        # Filling a missing value with the mean breaks exact relations between collinear features, and
        # whitening would magnify that error. So use only the complete rows, unless they are few or some
        # feature does not vary among them.
        complete = measured[:, varies].all(axis=1)
        if 4 * complete.sum() >= len(x) and _varies(x, complete[:, None])[varies].all():
            weight = weight * complete
        weight = weight / weight.sum()
        total = np.maximum(np.einsum("i,ij->j", weight, measured), np.finfo(float).tiny)
        mean = np.einsum("i,ij->j", weight, np.where(measured, x, 0)) / total
        centred = np.where(measured, x - mean, 0) * np.sqrt(weight)[:, None]
        scale = np.sqrt(np.einsum("ij,ij->j", centred, centred) / total) * varies
        centred /= np.where(scale, scale, np.inf)
        with threadpool_limits(1, "blas"):  # On several threads the last digits differ.
            variance, axes = np.linalg.eigh(centred.T @ centred)
        kept = np.flatnonzero(variance > SMALLEST_VARIANCE * variance[-1])[::-1][:dimensions]
        return cls(mean, scale, np.ascontiguousarray((axes[:, kept] * np.sqrt(variance[kept])).T))

    def standardise(self, x: np.ndarray) -> np.ndarray:
        """Zero mean and unit variance. Whatever is not finite becomes NaN."""
        return (np.where(np.isfinite(x), x, np.nan) - self.mean) / np.where(self.scale, self.scale, np.inf)

    def fill(self, x: np.ndarray) -> np.ndarray:
        """The features, with each gap filled by its likeliest value."""
        filled, measured = x.astype(np.float64), np.isfinite(x)
        gapped = ~measured.all(axis=1)
        likeliest = self.mean + self.scale * transform_rows(self.apply(x[gapped]), self.loadings)
        filled[~measured] = likeliest[~measured[gapped]]
        return filled

    def apply(self, x: np.ndarray) -> np.ndarray:
        """Whiten the features. A star with missing values gets the likeliest point that fits the rest."""
        standard = self.standardise(x)
        measured = np.isfinite(standard)
        whitened = self._solve(standard, np.ones(x.shape[1], dtype=bool))
        gapped = np.flatnonzero(~measured.all(axis=1))
        patterns, pattern_of = np.unique(measured[gapped], axis=0, return_inverse=True)
        for number, pattern in enumerate(patterns):
            rows = gapped[pattern_of.ravel() == number]
            whitened[rows] = self._solve(standard[np.ix_(rows, pattern)], pattern)
        return whitened

    def _solve(self, standard: np.ndarray, features: np.ndarray) -> np.ndarray:
        inverse = np.linalg.pinv(self.loadings[:, features], rcond=np.sqrt(SMALLEST_VARIANCE) / 2)
        return transform_rows(standard, inverse)
