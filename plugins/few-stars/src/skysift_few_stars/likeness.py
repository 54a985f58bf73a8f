"""Scores how much more like the known stars a star is than like the pool.

The first guess is the ratio of two densities. For the stars that it does not rule out, the verdicts then
correct it, and trees add what one smooth density cannot show, such as a class with two branches.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from skysift import State
from skysift_few_stars.correction import Correction
from skysift_few_stars.densities import Mixture, fit_background, fit_class

# The prior odds of being a member, and how far the ratio of two fitted densities is trusted.
PRIOR_LOG_ODDS, TRUST = np.log(0.01), 0.6
# The second stage is spent on the stars that score like this part of the background, or like this many.
SHORTLIST_SHARE, FEWEST_SHORTLISTED = 0.04, 600
BAGS, TREES_IN_A_BAG, BACKGROUND_PER_POSITIVE = 5, 20, 20
# This is added to each side's share of the votes, to keep their log-odds finite.
LEAST_VOTE = 0.02
# Slices of feature space are this many to a standard deviation, and so far thinner than any error.
SLICES = 1000


@dataclass(frozen=True)
class Likeness:
    members: Mixture
    background: Mixture
    correction: Correction
    directions: np.ndarray
    """What the trees split on: each is a combination of the axes."""
    bags: list[State]
    shortlist_from: float
    """The first guess from which a star goes on to the second stage."""
    penalty: float
    """What the other stars get in place of that stage: the least that any background star got from it."""

    @classmethod
    def fit(
        cls,
        points: np.ndarray,
        y: np.ndarray,
        observed: np.ndarray,
        feature_directions: np.ndarray,
        random: np.random.Generator,
    ) -> "Likeness":
        is_background = (y == 0) & ~observed
        background = fit_background(points[is_background], random)
        members = fit_class(points[y == 1], background)
        guess, whitening = _guess(members, background, points), _whitening(members)
        correction = Correction.fit(points[observed] @ whitening, y[observed], guess[observed], random)
        # A class lies tilted to the features, so the trees also get random directions in its own metric.
        axes = points.shape[1]
        tilted = whitening @ random.normal(size=(axes, 2 * axes))
        directions = np.hstack([feature_directions, tilted])
        bags = _fit_bags(points @ directions, y, observed, _bag_of(points), random)
        best_first = np.flatnonzero(is_background)[np.argsort(-guess[is_background])]
        shortlist = best_first[: max(FEWEST_SHORTLISTED, int(SHORTLIST_SHARE * len(best_first)))]
        # Halfway to the next star, so that rounding cannot move a background star across the limit.
        limit = (
            guess[best_first[len(shortlist) - 1 :][:2]].mean() if len(best_first) > len(shortlist) else -1e30
        )
        likeness = cls(members, background, correction, directions, bags, float(limit), 0.0)
        return replace(likeness, penalty=float(likeness._second_stage(points[shortlist]).min(initial=0)))

    def score(self, points: np.ndarray) -> np.ndarray:
        guess = _guess(self.members, self.background, points)
        change, shortlisted = np.full(len(points), self.penalty), guess >= self.shortlist_from
        change[shortlisted] = self._second_stage(points[shortlisted])
        return guess + change

    def _second_stage(self, points: np.ndarray) -> np.ndarray:
        x, own_bag = points @ self.directions, _bag_of(points)
        shares = np.zeros(len(points))
        for bag, votes in enumerate(self._voters):
            shares[own_bag != bag] += votes(x[own_bag != bag])[:, 1] / (BAGS - 1)
        margin = np.log((shares + LEAST_VOTE) / (1 - shares + LEAST_VOTE))
        return self.correction.at(points @ _whitening(self.members)) + margin

    @cached_property
    def _voters(self) -> list[Callable[[np.ndarray], np.ndarray]]:
        from skysift_sklearn.forest import mean_of_trees

        return [mean_of_trees(bag) for bag in self.bags]

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> "Likeness":
        parts = {name: Mixture(**state[name]) for name in ("members", "background")}
        return cls(**{**state, **parts, "correction": Correction(**state["correction"])})


def _guess(members: Mixture, background: Mixture, points: np.ndarray) -> np.ndarray:
    return TRUST * (members.log_density(points) - background.log_density(points) + PRIOR_LOG_ODDS)


def _whitening(members: Mixture) -> np.ndarray:
    return np.linalg.inv(np.linalg.cholesky(members.covariances[0])).T


def _bag_of(points: np.ndarray) -> np.ndarray:
    """The one bag that may train on a background star here, and that scores no star here.

    The real stars that hide in the background would otherwise be marked down by the trees that learned them
    as negatives. Thin slices deal the stars out evenly, and need no record of which stars were used.
    """
    return np.floor(points.sum(axis=1) * SLICES).astype(np.int64) % BAGS


def _fit_bags(
    x: np.ndarray, y: np.ndarray, observed: np.ndarray, bag_of: np.ndarray, random: np.random.Generator
) -> list[State]:
    """Each bag has all the known and the rejected stars, and a draw from its own part of the background."""
    from sklearn.ensemble import ExtraTreesClassifier

    from skysift_sklearn.forest import tree_arrays

    is_background, bags = (y == 0) & ~observed, []
    for bag in range(BAGS):
        own = is_background & (bag_of == bag)
        drawn = random.choice(
            np.flatnonzero(own if own.any() else is_background), BACKGROUND_PER_POSITIVE * y.sum()
        )
        rows = np.append(np.flatnonzero(~is_background), drawn)
        forest = ExtraTreesClassifier(TREES_IN_A_BAG, random_state=int(random.integers(2**31)))
        bags.append(tree_arrays(forest.fit(x[rows], y[rows]).estimators_))
    return bags
