"""Oblique directions in colour space, for models that can only cut along one feature at a time."""

from itertools import pairwise
from math import ceil

import numpy as np
from pydantic import Field

from skysift import FeatureStep, InputError, Stars, State

# The share of each colour's tails that is left out of the covariance, because bad photometry ends up there.
TAIL = 0.02
# The covariance matrix grows as the square of the number of colours, so their number is limited.
MOST_COLOURS = 1000
# Missing colours are filled in blocks of rows, whose matrices hold at most about this many numbers in all.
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
        # The seed depends on the training rows, so that each fold's model gets different random directions.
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
    """Return the trimmed mean and covariance. Adding (1 mmag)^2 to the diagonal keeps it invertible."""
    size = colours.shape[1]
    if len(colours) > 20 * size:
        low, high = np.quantile(colours, [TAIL, 1 - TAIL], axis=0)
        bulk = ((colours >= low) & (colours <= high)).all(axis=1)
        colours = colours[bulk] if bulk.sum() > size else colours
    if len(colours) <= size:
        return np.zeros(size), np.eye(size)
    return colours.mean(axis=0), np.atleast_2d(np.cov(colours.T)) + 1e-6 * np.eye(size)


def _fill_gaps(offsets: np.ndarray, covariance: np.ndarray) -> None:
    """Fill each missing colour, in place, with its Gaussian conditional mean given the row's other colours.

    With the precision matrix P, that mean solves P[gaps, gaps] x = -P[gaps, known] offsets[known], a system
    only as large as the number of gaps. A row with no colours at all is left missing.
    """
    incomplete = np.flatnonzero(np.isnan(offsets.sum(axis=1)))
    if not len(incomplete):
        return
    precision, counts = np.linalg.inv(covariance), np.isnan(offsets[incomplete]).sum(axis=1)
    for count in np.setdiff1d(counts, [0, len(covariance)]):
        same_count = incomplete[counts == count]
        for rows in np.array_split(same_count, ceil(len(same_count) * count**2 / BLOCK_CELLS)):
            gaps = np.nonzero(np.isnan(offsets[rows]))[1].reshape(-1, count)
            from_known = np.take_along_axis(np.nan_to_num(offsets[rows]) @ precision, gaps, axis=1)
            among_gaps = precision[gaps[:, :, None], gaps[:, None, :]]
            offsets[rows[:, None], gaps] = -np.linalg.solve(among_gaps, from_known[..., None])[..., 0]
