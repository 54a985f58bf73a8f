"""A Gaussian mixture, kept as plain arrays."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from skysift_graphs.whitening import transform_rows

# This many stars are enough to determine a few hundred parameters, so a larger sample is subsampled.
FITTED_STARS = 20_000


def unit_covariance(covariance: np.ndarray) -> np.ndarray:
    """The matrix that turns Mahalanobis distance under `covariance` into Euclidean distance."""
    variance, axes = np.linalg.eigh(covariance)
    kept = variance > 1e-14 * variance[-1]
    return axes[:, kept] / np.sqrt(variance[kept])


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, components: int, seed: int) -> Self:
        """Fit the mixture. `points` must be whitened, so that one small ridge suits every direction."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        if len(points) > FITTED_STARS:
            points = np.random.default_rng(seed).choice(points, FITTED_STARS, replace=False)
        # The default initialisation, k-means, gives results that depend on the number of threads.
        mixture = GaussianMixture(
            min(components, len(points)), reg_covar=1e-6, init_params="k-means++", random_state=seed
        )
        with warnings.catch_warnings(), threadpool_limits(1, "blas"):
            # A mixture that has not quite converged after 100 iterations still partitions the stars well.
            warnings.simplefilter("ignore", ConvergenceWarning)
            mixture.fit(points)
        return cls(mixture.weights_, mixture.means_, mixture.covariances_)

    def assign(self, points: np.ndarray) -> np.ndarray:
        """The most probable component of each point."""
        log_density = np.empty((len(self.weights), len(points)))
        for number, covariance in enumerate(self.covariances):
            offset = transform_rows(points - self.means[number], unit_covariance(covariance))
            spread = np.einsum("ij,ij->i", offset, offset) + np.linalg.slogdet(covariance).logabsdet
            log_density[number] = np.log(self.weights[number]) - spread / 2
        return log_density.argmax(axis=0)

    def take(self, components: np.ndarray) -> Self:
        return type(self)(self.weights[components], self.means[components], self.covariances[components])
