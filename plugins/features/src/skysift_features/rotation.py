"""Oblique directions in colour space, for models that can only cut along one feature at a time."""

from itertools import pairwise
from math import ceil

import numpy as np
from pydantic import Field

from skysift import FeatureStep, InputError, Stars, State

# Share of each colour's tails left out of the covariance, where bad photometry lives.
TAIL = 0.02
# The covariance grows as the square of the number of colours.
MOST_COLOURS = 1000
# Gaps are filled for as many rows at a time as keep their matrices within this many numbers.
BLOCK_CELLS = 2**22


class RotatedColours(FeatureStep):
    """The principal axes of the rarest class's colours, and random mixtures of them.

    A class fills a thin, tilted region of colour space, which trees otherwise trace as a staircase.
    A missing colour takes the value that the star's other colours predict.
    """

    mixtures: int = Field(12, ge=0, le=1000)
    """How many random mixtures to add."""

    def learn(self, stars: Stars) -> State:
        colours = _adjacent_colours(stars)
        if colours.shape[1] > MOST_COLOURS:
            raise InputError(
                f"features: rotated-colours takes up to {MOST_COLOURS:,} colours, and the bands give "
                f"{colours.shape[1]:,}. Name fewer in data.columns, or remove this step."
            )
        complete = np.isfinite(colours).all(axis=1)
        rarest = complete
        if stars.y is not None and stars.y.dtype.kind == "i":
            rarest = complete & (stars.y == np.bincount(stars.y).argmin())
        mean, covariance = _moments(colours[complete])
        variances, axes = np.linalg.eigh(_moments(colours[rarest])[1])
        # Seeded by the rows, so that each fold's model looks along directions of its own.
        random = np.random.default_rng([len(stars), *np.abs(mean * 1e6).astype(np.int64)])
        mixtures = np.hstack([np.eye(len(mean)), random.normal(size=(len(mean), self.mixtures))])
        return {"mean": mean, "covariance": covariance, "directions": axes / np.sqrt(variances) @ mixtures}

    def apply(self, stars: Stars, state: State) -> Stars:
        offsets = _adjacent_colours(stars) - state["mean"]
        _fill_gaps(offsets, state["covariance"])
        names = [f"colour mixture {at + 1}" for at in range(state["directions"].shape[1])]
        return stars.with_features(names, offsets @ state["directions"])


def _adjacent_colours(stars: Stars) -> np.ndarray:
    colours = [stars.columns[blue] - stars.columns[red] for blue, red in pairwise(stars.bands)]
    colours += [stars.columns[name] for name in stars.colours]
    if not colours:
        raise InputError("features: rotated-colours needs two bands or a colour. Name more in data.columns.")
    return np.array(colours).T


def _moments(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and covariance of the bulk, with a floor of 1 mmag so that it can always be inverted."""
    size = colours.shape[1]
    if len(colours) > 20 * size:
        low, high = np.quantile(colours, [TAIL, 1 - TAIL], axis=0)
        bulk = ((colours >= low) & (colours <= high)).all(axis=1)
        colours = colours[bulk] if bulk.sum() > size else colours
    if len(colours) <= size:
        return np.zeros(size), np.eye(size)
    return colours.mean(axis=0), np.atleast_2d(np.cov(colours.T)) + 1e-6 * np.eye(size)


def _fill_gaps(offsets: np.ndarray, covariance: np.ndarray) -> None:
    """Put in each gap its Gaussian mean given the row's other colours. A row with none stays blank.

    With the precision matrix P, that mean solves P[gaps, gaps] x = -P[gaps, known] offsets[known],
    a system only as large as the number of gaps.
    """
    gappy = np.flatnonzero(np.isnan(offsets.sum(axis=1)))
    if not len(gappy):
        return
    precision, counts = np.linalg.inv(covariance), np.isnan(offsets[gappy]).sum(axis=1)
    for count in np.setdiff1d(counts, [0, len(covariance)]):
        alike = gappy[counts == count]
        for rows in np.array_split(alike, ceil(len(alike) * count**2 / BLOCK_CELLS)):
            gaps = np.nonzero(np.isnan(offsets[rows]))[1].reshape(-1, count)
            pull = np.take_along_axis(np.nan_to_num(offsets[rows]) @ precision, gaps, axis=1)
            among_gaps = precision[gaps[:, :, None], gaps[:, None, :]]
            offsets[rows[:, None], gaps] = -np.linalg.solve(among_gaps, pull[..., None])[..., 0]
