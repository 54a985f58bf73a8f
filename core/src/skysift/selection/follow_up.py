"""The purity that the telescope measured."""

from dataclasses import dataclass
from math import comb

import numpy as np

from skysift.binomial import clopper_pearson
from skysift.errors import InputError
from skysift.identity import match_list
from skysift.selection.intervals import Estimate
from skysift.selection.pool import Pool
from skysift.selection.ranking import Aim
from skysift.tables import name_of
from skysift.verdicts import read_verdicts

# Verdicts on this many random candidates measure any list's purity to within 0.19.
ADVISED = 30
# The chance that stars which the user drew at random are taken for a choice.
SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class FollowUp:
    """What the verdicts say of one list."""

    observed: int
    confirmed: int
    measured: Estimate | None
    """The list's purity. None where the observed stars are not a random part of it."""
    sample: int
    """How many of the observed stars the measurement rests on."""

    @property
    def highest_purity(self) -> float:
        """Stars that were chosen flatter a list, so even they can show that a forecast is too high."""
        return (
            self.measured.high if self.measured else float(clopper_pearson(self.confirmed, self.observed)[1])
        )


def follow_up_order(length: int, seed: int) -> np.ndarray:
    """A random place, from 1, for each star of a list."""
    return np.random.default_rng(seed).permutation(length) + 1


def read_follow_up(aim: Aim, pool: Pool, chosen: np.ndarray, order: np.ndarray) -> FollowUp | None:
    """`chosen` are the places of the new candidates, best first. None if no verdict is for one of them."""
    recipe = aim.model.recipe
    rejected, confirmed = np.zeros((2, len(pool.known)), bool)
    for file in recipe.select.follow_up:
        stars, verdicts = read_verdicts(file, recipe.pool_source.component)
        for verdict, places in enumerate([rejected, confirmed]):
            some = stars.take(verdicts == verdict)
            match = match_list(some, pool.identities, pool.ranked.place, name_of(file))
            match.refuse_ambiguous(some, name_of(file))
            places |= pool.ranked.any_row(match.rows)
    real, false = confirmed[chosen], rejected[chosen]
    if both := pool.identities.id.take(pool.ranked.row[chosen[real & false]]).to_pylist():
        raise InputError(f"select.follow_up: star {both[0]} has the verdicts 1 and 0. Keep the right one.")
    if not (observed := real | false).any():
        return None
    # If the confirmed stars have since trained the model or become known, only the rejected ones are left.
    sample = _random_part(observed, order, only_in_order=bool((confirmed & pool.known).any()))
    measured = _purity(real, false, sample) if sample.any() else None
    return FollowUp(int(observed.sum()), int(real.sum()), measured, int(sample.sum()))


def _random_part(observed: np.ndarray, order: np.ndarray, only_in_order: bool) -> np.ndarray:
    """Which of the observed stars are a random sample of the list."""
    if observed.all():
        return observed
    in_order = _start_of_order(observed, order)
    # The others may be the user's own random draw, or follow a star that the weather hid.
    others = observed[~in_order]
    return observed if others.any() and not only_in_order and _spread_evenly(others) else in_order


def _start_of_order(observed: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The stars that were observed in `follow_up_order`, from its start to the first that was not."""
    run = int(order[~observed].min()) - 1
    # Stars that were chosen for their rank can include the first few of the order by coincidence.
    coincidence = comb(int(observed.sum()), run) / comb(len(order), run)
    return (order <= run) & (coincidence < SIGNIFICANCE and not _are_the_best(observed))


def _spread_evenly(observed: np.ndarray) -> bool:
    """Whether the observed stars lie along the list as a random draw would, by the rank-sum test."""
    from scipy.stats import mannwhitneyu

    chance = mannwhitneyu(np.flatnonzero(observed), np.flatnonzero(~observed)).pvalue
    # A star or two cannot fail that test, even if they are the very best.
    return chance >= SIGNIFICANCE and not _are_the_best(observed)


def _are_the_best(observed: np.ndarray) -> bool:
    return bool(observed[: observed.sum()].all())


def _purity(real: np.ndarray, false: np.ndarray, sample: np.ndarray) -> Estimate:
    """The sample's share with its exact interval, kept within what all the verdicts have settled."""
    hits, trials = real[sample].sum(), sample.sum()
    value, low, high = np.clip([hits / trials, *clopper_pearson(hits, trials)], real.mean(), 1 - false.mean())
    return Estimate(float(value), float(low), float(high))
