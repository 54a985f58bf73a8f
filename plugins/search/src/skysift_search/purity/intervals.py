"""95% intervals for one list, from simulating the pools that the labelled stars' counts allow."""

from dataclasses import dataclass

import numpy as np

from skysift_search.purity.estimate import Estimate
from skysift_search.purity.mixture import Mixture
from skysift_search.purity.score_counts import ScoreCounts

DRAWS = 4000
# A completeness that rests on the known stars alone allows for a pool with as few positives as this.
FEWEST_IN_POOL = 20


@dataclass(frozen=True)
class Assumptions:
    """The assumptions at one end of an interval.

    As in a Clopper-Pearson interval, each count of labelled stars gets one more star at one end and none
    at the other. That keeps the interval wide enough however few stars were counted.
    """

    extra_negatives: int
    extra_positives: int
    false_share: float
    """The share of the false candidates that are left after the fold models are averaged."""


WORST = Assumptions(extra_negatives=1, extra_positives=0, false_share=1.0)
# A labelled star is scored by one fold model, but a pool star by the mean of all, which errs less often.
BEST = Assumptions(extra_negatives=0, extra_positives=1, false_share=0.7)


@dataclass(frozen=True)
class Simulation:
    """Numbers of real stars, with one entry for each simulated pool."""

    listed: np.ndarray
    unlisted: np.ndarray
    """Inside the domain, but below the cut."""
    out_of_reach: np.ndarray
    """Outside the domain, or lost to the recipe's cuts."""

    @property
    def completeness(self) -> np.ndarray:
        return self.listed / np.maximum(self.listed + self.unlisted + self.out_of_reach, 1)


def simulate(
    mixture: Mixture, length: int, counting_cut: float, out_of_reach: float, assumptions: Assumptions
) -> Simulation:
    """`out_of_reach` is the number of known positives that no list could hold."""
    random, pool, positives = np.random.default_rng(0), mixture.pool, mixture.positives

    def in_pool(labelled: float, stands_for: np.ndarray | float) -> np.ndarray:
        """How many pool stars a count of labelled ones could stand for, given the noise in both."""
        return random.poisson(stands_for * random.gamma(labelled, size=DRAWS))

    # Down to the counting cut, the real stars are those that the negatives do not account for.
    cut, per_negative = pool.score_at(length), mixture.stands_for * assumptions.false_share
    upper, lower = max(cut, counting_cut), min(cut, counting_cut)
    negatives_above, negatives_counted = mixture.negatives.reaching(np.array([upper, counting_cut]))
    # The list is at least as pure as the longer one that stops just short of the next negative.
    longer = max(_just_above_next(mixture.negatives, upper), counting_cut) if assumptions is WORST else upper
    among, stars_above = int(pool.reaching(longer)), min(length, int(pool.reaching(upper)))
    false_above = np.minimum(in_pool(negatives_above + assumptions.extra_negatives, per_negative), among)
    if among > stars_above:
        real_above = random.binomial(stars_above, 1 - false_above / among)
    else:
        real_above = stars_above - false_above
    false_counted = false_above + in_pool(negatives_counted - negatives_above, per_negative)
    real_counted = np.maximum(pool.reaching(counting_cut) - false_counted, real_above)

    # Below that cut, the real stars are spread over the scores as the known positives are.
    extra = assumptions.extra_positives
    known_counted, known_listed = positives.reaching(np.array([counting_cut, lower]))
    per_positive = random.gamma(real_counted + extra) / random.gamma(known_counted, size=DRAWS)
    real_below = np.minimum(in_pool(known_listed - known_counted + extra, per_positive), length - stars_above)
    return Simulation(
        listed=real_above + real_below,
        unlisted=real_counted - real_above + in_pool(positives.size - known_listed + 0.5, per_positive),
        out_of_reach=in_pool(out_of_reach + assumptions.extra_negatives, per_positive),
    )


def completeness_of_known(positives: ScoreCounts, cut: float, out_of_reach: float) -> Estimate:
    """The share of the known positives that reach the cut, as a figure for those still to be found.

    Nothing says how many of those the pool holds, and the share found among a few varies by chance.
    """
    random, known = np.random.default_rng(0), positives.size + out_of_reach
    # A star that ties with the list's last may or may not be on it.
    surely, possibly = positives.reaching(np.array([np.nextafter(cut, np.inf), cut]))
    simulations = []
    for found, missed in (surely, known - surely + 1), (possibly + 1, known - possibly):
        hits, misses = random.gamma(found, size=DRAWS), random.gamma(missed, size=DRAWS)
        simulations.append(random.binomial(FEWEST_IN_POOL, hits / (hits + misses)) / FEWEST_IN_POOL)
    # Half a star is added on each side, as none of a few is no proof of none at all.
    return Estimate.around(((surely + possibly) / 2 + 0.5) / (known + 1), *simulations)


def _just_above_next(negatives: ScoreCounts, cut: float) -> float:
    return float(np.nextafter(negatives.score[negatives.score < cut].max(initial=-np.inf), np.inf))
