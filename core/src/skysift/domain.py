"""The part of feature space that the labelled stars cover, cut into regions.

A star outside it keeps its score, beside a flag. `select` counts a pool's stars in each region, to see
whether the labelled stars account for them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skysift.extremes import has_unseen_gaps, learn_gaps, learn_ranges, out_of_range
from skysift.learning import State
from skysift.stars import Stars
from skysift.telltales import Telltale, learn_telltales

OUTSIDE = -1
"""The region of a star that lies in none."""

AXES = 8
REGIONS = 32
STARS_PER_REGION = 20
SAMPLE = 3000
# A region ends this many times farther from its centre than nine in ten of its own stars.
REACH = 2.5
# Rows located at a time, so that their distances stay in the processor's cache.
BLOCK = 2048


@dataclass(frozen=True)
class Domain:
    """Regions are k-means clusters of each class, on the principal axes of the features.

    The state's `points` and `regions` are those of the labelled rows, in their order.
    """

    state: State

    @classmethod
    def learn(cls, stars: Stars) -> "Domain":
        assert stars.y is not None
        random = np.random.default_rng(0)
        y = np.zeros(len(stars)) if stars.y.dtype.kind == "f" else stars.y
        classes = sorted((np.flatnonzero(y == one) for one in np.unique(y)), key=len)
        # As many of each class, so that the rare one is drawn as finely as the rest.
        samples = [random.permutation(rows)[: SAMPLE // len(classes)] for rows in classes]
        state = _principal_axes(stars.matrix[np.concatenate(samples)], random)
        # Distances are in units of the rarest class's spread, for its look-alikes are what matters.
        state["whitening"] @= _whitening(cls(state).project(stars.matrix[samples[0]])[0])
        points, residual = cls(state).project(stars.matrix)
        most = max(1, REGIONS // len(classes))
        state["centres"] = np.concatenate([_cluster(points[rows], most, random) for rows in samples])
        region, distance = _nearest(points, state["centres"])
        typical = np.median(distance)
        members = [np.append(distance[region == one], typical) for one in range(len(state["centres"]))]
        state["radius"] = REACH * np.array([max(np.quantile(own, 0.9), typical, 1e-3) for own in members])
        state["residual"] = max(1.5 * float(np.quantile(residual, 0.99)), 1.0)
        ranges, beyond_the_others = learn_ranges(stars.matrix, state["scale"], classes)
        state |= {**ranges, **learn_gaps(stars), **learn_telltales(stars)}
        regions = cls(state).locate(stars)[1]
        # A labelled star stands for new ones like it, so it gets no credit for having set the range itself.
        regions[beyond_the_others] = OUTSIDE
        return cls(state | {"points": points, "regions": regions})

    @classmethod
    def load(cls, state: State, labelled: Stars) -> "Domain":
        """The first model files say nothing of gaps and telltales, but hold the stars to learn them from."""
        if "telltales" in state:
            return cls(state)
        return cls({**state, **learn_gaps(labelled), **learn_telltales(labelled)})

    @property
    def telltales(self) -> list[Telltale]:
        return [Telltale(**one) for one in self.state["telltales"]]

    def project(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place on the axes, and its distance from the space that they span."""
        scaled = _standardised(features, self.state["middle"], self.state["scale"])
        along = scaled @ self.state["axes"]
        return along @ self.state["whitening"], np.sqrt(np.maximum(_squared(scaled) - _squared(along), 0))

    def locate(self, stars: Stars) -> tuple[Stars, np.ndarray]:
        """The stars with their flags, and the region of each."""
        state, regions = self.state, np.empty(len(stars), np.int8)
        for start in range(0, len(stars), BLOCK):
            features = stars.matrix[start : start + BLOCK]
            points, residual = self.project(features)
            region, distance = _nearest(points, state["centres"])
            inside = (distance <= state["radius"][region]) & (residual <= state["residual"])
            inside &= ~out_of_range(features, state)
            regions[start : start + BLOCK] = np.where(inside, region, OUTSIDE)
        unseen = has_unseen_gaps(stars, state)
        stars = stars.flag("outside_domain", regions == OUTSIDE).flag("unseen_missing_bands", unseen)
        regions[unseen] = OUTSIDE
        for telltale in self.telltales:
            stars = stars.flag(telltale.flag, telltale.rows(stars))
        return stars, regions


def _standardised(features: np.ndarray, middle: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """A missing feature counts as typical."""
    scaled = features - middle
    scaled /= scale
    scaled[np.isnan(scaled)] = 0
    return scaled.clip(-1e6, 1e6, out=scaled)


def _principal_axes(sample: np.ndarray, random: np.random.Generator) -> dict[str, Any]:
    # Sorting puts NaN last. It stands in for nanquantile, which loops over the columns in Python.
    ordered, last = np.sort(sample, axis=0), np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0)
    places = np.outer([0, 0.1, 0.5, 0.9, 1], last).round().astype(int)
    least, low, middle, high, most = np.nan_to_num(np.take_along_axis(ordered, places, 0)).astype(float)
    scale = np.where(high > low, high - low, np.maximum(most - least, 1e-6))
    # Filled gaps would add directions in which no star varies.
    gaps = np.isnan(sample).sum(axis=1)
    scaled = _without_wildest(_standardised(sample[gaps <= np.median(gaps)], middle, scale), 0.02)
    middle, scaled = middle + scale * scaled.mean(axis=0), scaled - scaled.mean(axis=0)
    # A randomised SVD (Halko et al. 2011), so that thousands of pixels stay cheap.
    basis = np.linalg.qr(scaled.T @ (scaled @ (scaled.T @ random.normal(size=(len(scaled), 2 * AXES)))))[0]
    _, lengths, axes = np.linalg.svd(scaled @ basis, full_matrices=False)
    count = int(np.clip((lengths > 1e-3 * lengths[0]).sum(), 1, AXES))
    whitening = np.diag(np.sqrt(len(scaled)) / np.maximum(lengths[:count], 1e-6))
    return {"middle": middle, "scale": scale, "axes": basis @ axes[:count].T, "whitening": whitening}


def _whitening(points: np.ndarray) -> np.ndarray:
    """Makes the points round, as far as their number can tell their shape."""
    points = _without_wildest(points, 0.05)
    points = points - points.mean(axis=0)
    variance, axes = np.linalg.eigh(points.T @ points / len(points))
    return axes / np.sqrt(variance + variance.sum() / len(points) + 1e-3)


def _cluster(points: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    from scipy.cluster.vq import kmeans

    points = _without_wildest(points, 0.01)
    count = int(np.clip(len(points) // STARS_PER_REGION, 1, most))
    if count == 1:
        return points.mean(axis=0, keepdims=True)
    return kmeans(points, points[random.choice(len(points), count, replace=False)], thresh=1e-3)[0]


def _without_wildest(points: np.ndarray, share: float) -> np.ndarray:
    distance = _squared(points - np.median(points, axis=0))
    return points[distance <= np.quantile(distance, 1 - share, method="higher")]


def _nearest(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    closeness = points @ centres.T
    closeness -= _squared(centres) / 2
    nearest = closeness.argmax(axis=1)
    return nearest, np.sqrt(_squared(points - centres.take(nearest, axis=0)))


def _squared(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
