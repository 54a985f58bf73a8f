"""The purity that the telescope measured."""

from dataclasses import dataclass

import numpy as np

from skysift import clopper_pearson
from skysift_search.purity.estimate import Estimate
from skysift_search.purity.random_sample import random_part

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
        # Hand-picked stars overstate the purity, so even they can show that a forecast is too high.
        highest = self.measured.high if self.measured else clopper_pearson(self.confirmed, self.observed)[1]
        return bool(highest < forecast.low or not (possible or self.measured))


def measure_purity(
    real: np.ndarray, false: np.ndarray, order: np.ndarray, finds_removed: bool
) -> FollowUp | None:
    """From the confirmed and the rejected stars of a list, best first. None if it has neither.

    `order` and `finds_removed` are as for `random_part`.
    """
    if not (observed := real | false).any():
        return None
    counts = len(observed), int(observed.sum()), int(real.sum())
    # Whatever the unobserved stars turn out to be, the purity lies between these.
    least, most = float(real.mean()), float(1 - false.mean())
    if observed.mean() >= NEARLY_ALL:
        share = float(np.clip(real[observed].mean(), least, most))
        return FollowUp(*counts, Estimate(share, least, most), int(observed.sum()))
    sample = random_part(real, false, order, finds_removed)
    if not (trials := int(sample.sum())):
        return FollowUp(*counts, None, 0)
    hits = real[sample].sum()
    value, low, high = np.clip([hits / trials, *clopper_pearson(hits, trials)], least, most).tolist()
    return FollowUp(*counts, Estimate(value, low, high), trials)
