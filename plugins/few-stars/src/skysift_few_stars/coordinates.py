"""Coordinates in which the bulk of the background is a round cloud of unit size."""

from dataclasses import dataclass

import numpy as np

MOST_AXES = 24
# Whitening is repeated on the inner nine tenths of the stars, so that outliers do not set the scale.
INNER_SHARE, TRIMMINGS = 0.9, 3
# The variance of a measured feature around its fit, when a star with gaps is placed. It only has to be small.
FIT_VARIANCE = 1e-4


@dataclass(frozen=True)
class Coordinates:
    """A feature that is a sum of others, as most colours are, adds no axis."""

    centre: np.ndarray
    scale: np.ndarray
    to_axes: np.ndarray
    from_axes: np.ndarray

    @classmethod
    def learn(cls, x: np.ndarray) -> "Coordinates":
        from sklearn.utils.extmath import randomized_svd

        gaps = np.isnan(x)
        # Filled gaps would add axes of pure noise, so only complete rows are used unless they are few.
        complete = ~gaps[:, ~gaps.all(axis=0)].any(axis=1)
        x = x[complete] if complete.mean() > 0.25 else x
        # Unlike medians, the means of colours add up as the colours do.
        centre = np.nanmean(np.where(np.isnan(x).all(axis=0), 0, x), axis=0).astype(float)
        offsets = np.nan_to_num(x - centre)
        scale = np.abs(offsets).mean(axis=0)
        scale[scale == 0] = 1
        offsets /= scale
        _, sizes, axes = randomized_svd(offsets, min(MOST_AXES, *offsets.shape), random_state=0)
        kept = max(1, int((sizes > 1e-5 * sizes[0]).sum()))
        to_axes = axes[:kept].T / np.maximum(sizes[:kept], 1e-12) * np.sqrt(len(offsets))
        to_axes = to_axes @ _trimmed_whitening(offsets @ to_axes)
        return cls(centre, scale, to_axes, np.linalg.pinv(to_axes))

    def of(self, x: np.ndarray) -> np.ndarray:
        """A star with gaps is put at the most probable point that agrees with the features it has."""
        weights = self.to_axes / self.scale[:, None]
        points = x @ weights - self.centre @ weights
        incomplete = np.flatnonzero(np.isnan(points[:, 0]))
        for rows in np.split(incomplete, range(1024, len(incomplete), 1024)):
            offsets = (x[rows] - self.centre) / self.scale
            measured = self.from_axes * ~np.isnan(offsets)[:, None, :]
            normal = measured @ self.from_axes.T + FIT_VARIANCE * np.eye(len(self.from_axes))
            points[rows] = np.linalg.solve(normal, measured @ np.nan_to_num(offsets)[..., None])[..., 0]
        # Absurd values stay far away, and finite when they are squared.
        return points.clip(-1e6, 1e6)


def _trimmed_whitening(points: np.ndarray) -> np.ndarray:
    inner = points
    for _ in range(TRIMMINGS):
        offsets = inner - inner.mean(axis=0)
        variances, axes = np.linalg.eigh(offsets.T @ offsets / len(inner))
        # Along some axis, such as a flag's, the inner stars may not vary at all.
        whitening = axes / np.sqrt(np.maximum(variances, 1e-4))
        distance = np.square(points @ whitening).sum(axis=1)
        inner = points[distance <= np.quantile(distance, INNER_SHARE)]
    return whitening
