"""Projects features onto a few principal axes, where distances between stars can be measured."""

from dataclasses import dataclass, replace

import numpy as np

AXES = 8


@dataclass(frozen=True)
class Projection:
    middle: np.ndarray
    """Each feature's typical value."""
    scale: np.ndarray
    axes: np.ndarray
    whitening: np.ndarray

    @classmethod
    def learn(cls, sample: np.ndarray, rarest: np.ndarray, random: np.random.Generator) -> "Projection":
        """Distances are in units of the spread of the `rarest` class, since its look-alikes matter most."""
        plain = _principal_axes(sample, random)
        return replace(plain, whitening=plain.whitening @ _whitening(plain.apply(rarest)[0]))

    def apply(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's coordinates on the axes, and its distance from the space that they span."""
        scaled = _standardised(features, self.middle, self.scale)
        along = scaled @ self.axes
        return along @ self.whitening, np.sqrt(np.maximum(squared_length(scaled) - squared_length(along), 0))


def _standardised(features: np.ndarray, middle: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """A missing feature counts as typical."""
    scaled = features - middle
    scaled /= scale
    scaled[np.isnan(scaled)] = 0
    return scaled.clip(-1e6, 1e6, out=scaled)


def _principal_axes(sample: np.ndarray, random: np.random.Generator) -> Projection:
    # Sorting puts NaN last. It stands in for nanquantile, which loops over the columns in Python.
    ordered, last = np.sort(sample, axis=0), np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0)
    places = np.outer([0, 0.1, 0.5, 0.9, 1], last).round().astype(int)
    least, low, middle, high, most = np.nan_to_num(np.take_along_axis(ordered, places, 0)).astype(float)
    scale = np.where(high > low, high - low, np.maximum(most - least, 1e-6))
    # Filled gaps would add directions in which no star varies.
    gaps = np.isnan(sample).sum(axis=1)
    scaled = without_outliers(_standardised(sample[gaps <= np.median(gaps)], middle, scale), 0.02)
    middle, scaled = middle + scale * scaled.mean(axis=0), scaled - scaled.mean(axis=0)
    # A randomised SVD (Halko et al. 2011), so that thousands of pixels stay cheap.
    basis = np.linalg.qr(scaled.T @ (scaled @ (scaled.T @ random.normal(size=(len(scaled), 2 * AXES)))))[0]
    _, lengths, axes = np.linalg.svd(scaled @ basis, full_matrices=False)
    count = int(np.clip((lengths > 1e-3 * lengths[0]).sum(), 1, AXES))
    whitening = np.diag(np.sqrt(len(scaled)) / np.maximum(lengths[:count], 1e-6))
    return Projection(middle, scale, basis @ axes[:count].T, whitening)


def _whitening(points: np.ndarray) -> np.ndarray:
    """The matrix that gives the points unit covariance, regularised more strongly for fewer points."""
    points = without_outliers(points, 0.05)
    points = points - points.mean(axis=0)
    variance, axes = np.linalg.eigh(points.T @ points / len(points))
    return axes / np.sqrt(variance + variance.sum() / len(points) + 1e-3)


def without_outliers(points: np.ndarray, share: float) -> np.ndarray:
    distance = squared_length(points - np.median(points, axis=0))
    return points[distance <= np.quantile(distance, 1 - share, method="higher")]


def squared_length(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
