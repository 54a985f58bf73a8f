"""Mixtures of Student's t distributions, whose heavy tails allow for bad measurements."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

FREEDOM = 5
# This many stars are measured at a time, so that their distances stay in the processor's cache.
BLOCK = 4096
MOST_COMPONENTS = 32
ROWS_FITTED, ITERATIONS = 10_000, 30
# A component needs about this many stars for each axis.
STARS_PER_AXIS = 15
# Each covariance is drawn towards a small round one, with the weight of this many stars.
PRIOR_STARS, PRIOR_VARIANCE = 3, 0.05
# The pool's covariance around the known stars counts as this many of them.
CLASS_PRIOR_STARS = 5


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def log_density(self, points: np.ndarray) -> np.ndarray:
        blocks = np.split(points, range(BLOCK, len(points), BLOCK))
        return np.concatenate([self._log_density(block) for block in blocks])

    def _log_density(self, points: np.ndarray) -> np.ndarray:
        logs = self.log_parts(self.squared_distances(quadratic_terms(points)))
        highest = logs.max(axis=0)
        logs -= highest
        return highest + np.log(np.exp(logs, out=logs).sum(axis=0), dtype=float)

    def squared_distances(self, terms: np.ndarray) -> np.ndarray:
        """Mahalanobis distances, with a row for each component and a column for each star."""
        return np.maximum(self._coefficients @ terms, 0, dtype=np.float32)

    def log_parts(self, squared_distances: np.ndarray) -> np.ndarray:
        """The logarithm of each component's weighted density, in single precision for speed."""
        logs = np.log(squared_distances + FREEDOM)
        logs *= -(FREEDOM + self.means.shape[1]) / 2
        logs += self._log_factors
        return logs

    def shares(self, squared_distances: np.ndarray) -> np.ndarray:
        """The chance that each star belongs to each component."""
        logs = self.log_parts(squared_distances)
        parts = np.exp(logs - logs.max(axis=0))
        return parts / parts.sum(axis=0)

    @cached_property
    def _coefficients(self) -> np.ndarray:
        """Each squared distance is linear in `quadratic_terms`, so one matrix product gives them all."""
        precisions, (first, second) = np.linalg.inv(self.covariances), np.triu_indices(self.means.shape[1])
        pulls = np.einsum("kij,kj->ki", precisions, self.means)
        products = precisions[:, first, second] * np.where(first == second, 1, 2)
        return np.column_stack([(pulls * self.means).sum(axis=1), -2 * pulls, products])

    @cached_property
    def _log_factors(self) -> np.ndarray:
        axes = self.means.shape[1]
        constant = gammaln((FREEDOM + axes) / 2) - gammaln(FREEDOM / 2)
        constant += FREEDOM / 2 * np.log(FREEDOM) - axes / 2 * np.log(np.pi)
        return (np.log(self.weights) + constant - np.linalg.slogdet(self.covariances)[1] / 2)[:, None]


def quadratic_terms(points: np.ndarray) -> np.ndarray:
    """A row of ones, a row for each axis and a row for each product of two axes."""
    axes, (first, second) = np.ascontiguousarray(points.T), np.triu_indices(points.shape[1])
    return np.vstack([np.ones(len(points)), axes, axes[first] * axes[second]])


def fit_background(points: np.ndarray, random: np.random.Generator) -> Mixture:
    """By expectation-maximisation, from k-means clusters."""
    from scipy.cluster.vq import kmeans2

    points, axes = random.permutation(points)[:ROWS_FITTED], points.shape[1]
    count = int(np.clip(len(points) // (STARS_PER_AXIS * axes), 1, MOST_COMPONENTS))
    # Far points are drawn in, or the outliers would take most of the clusters. An empty one does no harm.
    with warnings.catch_warnings(action="ignore"):
        cluster = kmeans2(np.arcsinh(points / 2), count, minit="++", seed=random)[1]
    terms, shares = quadratic_terms(points), (cluster == np.arange(count)[:, None]).astype(np.float32)
    mixture = _from_moments(shares @ terms.T, shares.sum(axis=1), axes)
    for _ in range(ITERATIONS):
        distances = mixture.squared_distances(terms)
        shares = mixture.shares(distances)
        moments = (shares * _robust_weights(distances, axes)) @ terms.T
        mixture = _from_moments(moments, shares.sum(axis=1, dtype=float), axes)
    return mixture


def fit_class(points: np.ndarray, background: Mixture) -> Mixture:
    """One component for the known stars.

    A few stars cannot give a covariance. The pool's own, around them, shows along which directions stars of
    their kind vary and how large the errors are there, so it serves as the prior.
    """
    count, axes = points.shape
    around = background.shares(background.squared_distances(quadratic_terms(points))).mean(axis=1)
    prior = np.tensordot(around, background.covariances, 1) + PRIOR_VARIANCE * np.eye(axes)
    weights = np.ones(count)
    for _ in range(10):
        mean = weights @ points / weights.sum()
        offsets = points - mean
        scatter = (offsets.T * weights) @ offsets + CLASS_PRIOR_STARS * prior
        covariance = scatter / (count - 1 + CLASS_PRIOR_STARS)
        weights = _robust_weights((offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1), axes)
    # The mean is uncertain too, which widens the distribution of the stars still to be found.
    return Mixture(np.ones(1), mean[None], covariance[None] * (1 + 1 / count))


def _robust_weights(squared_distances: np.ndarray, axes: int) -> np.ndarray:
    """How much each star counts in the fit of a t distribution. Far ones count less."""
    return (FREEDOM + axes) / (FREEDOM + squared_distances)


def _from_moments(moments: np.ndarray, stars: np.ndarray, axes: int) -> Mixture:
    """`moments` are the weighted sums of the `quadratic_terms`, with a row for each component."""
    total, (first, second) = np.maximum(moments[:, :1], 1e-12), np.triu_indices(axes)
    means, scatter = moments[:, 1 : axes + 1] / total, np.empty((len(stars), axes, axes))
    scatter[:, first, second] = scatter[:, second, first] = moments[:, axes + 1 :]
    scatter += (
        PRIOR_STARS * PRIOR_VARIANCE * np.eye(axes) - total[..., None] * means[:, None] * means[..., None]
    )
    stars = stars + 1e-6
    return Mixture(stars / stars.sum(), means, scatter / (stars + PRIOR_STARS)[:, None, None])
