"""The purity that the telescope measured."""

from dataclasses import dataclass

import numpy as np

from skysift.binomial import clopper_pearson
from skysift.errors import InputError
from skysift.identity import match_list
from skysift.selection.intervals import Estimate
from skysift.selection.pool import Pool
from skysift.selection.random_sample import random_part
from skysift.selection.ranking import Aim
from skysift.tables import name_of
from skysift.verdicts import read_verdicts

# Verdicts on this many random candidates measure any list's purity to within 0.19.
ADVISED = 30
# Once this share of a list is observed, the rest cannot change its purity much, however they were chosen.
NEARLY_ALL = 0.9


@dataclass(frozen=True)
class FollowUp:
    """What the verdicts say of one list."""

    listed: int
    observed: int
    confirmed: int
    measured: Estimate | None
    """The list's purity. None where the observed stars are not a random part of it."""
    sample: int
    """How many of the observed stars the measurement rests on."""

    def refutes(self, forecast: Estimate) -> bool:
        rejected = self.observed - self.confirmed
        possible = self.confirmed <= forecast.value * self.listed <= self.listed - rejected
        # Stars that were chosen flatter a list, so even they can show that a forecast is too high.
        highest = self.measured.high if self.measured else clopper_pearson(self.confirmed, self.observed)[1]
        return bool(highest < forecast.low or not (possible or self.measured))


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
    counts = len(observed), int(observed.sum()), int(real.sum())
    # Whatever the unobserved stars turn out to be, the purity lies between these.
    least, most = float(real.mean()), float(1 - false.mean())
    if observed.mean() >= NEARLY_ALL:
        share = float(np.clip(real[observed].mean(), least, most))
        return FollowUp(*counts, Estimate(share, least, most), int(observed.sum()))
    sample = random_part(real, false, order, finds_removed=bool((confirmed & pool.known).any()))
    if not (trials := int(sample.sum())):
        return FollowUp(*counts, None, 0)
    hits = real[sample].sum()
    value, low, high = np.clip([hits / trials, *clopper_pearson(hits, trials)], least, most).tolist()
    return FollowUp(*counts, Estimate(value, low, high), trials)
