"""The purity that the telescope measured."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np

from skysift import clopper_pearson
from skysift_search.purity.estimate import Estimate
from skysift_search.purity.hypergeometric import Draw
from skysift_search.purity.random_sample import Sample, Verdicts, random_part
from skysift_search.purity.two_halves import Half, real_stars_between

# Verdicts on this many random candidates measure any list's purity to within about 0.19.
ADVISED = 30
# Once this share of a list is observed, the rest cannot change its purity much, however they were chosen.
NEARLY_ALL = 0.9
# The share of a list that may lie unobserved beyond the sample's reach. Those stars widen the interval.
MOST_OUT_OF_REACH = 0.25
# The halves of a list are measured apart if each has this many verdicts of the sample...
FEWEST_IN_HALF = 4
# ...and the sample has at most this many, as the work grows with the square of their number.
MOST_FOR_HALVES = 200


@dataclass(frozen=True)
class FollowUp:
    """What the verdicts say of one list."""

    listed: int
    observed: int
    confirmed: int
    measured: Estimate | None = None
    """The list's purity. None where the observed stars are not a random part of it."""
    sample: int = 0
    """How many of the observed stars the measurement rests on."""
    own_draw: bool = False
    """Whether the sample does not follow `follow_up_order`, and only looks random."""
    reach: int | None = None
    """Where the sample is of too short a top part to measure the list, that part's length."""
    to_halve: int | None = None
    """About how many more random verdicts would halve the interval."""

    @classmethod
    def counting(cls, verdicts: Verdicts) -> "FollowUp":
        return cls(len(verdicts.real), int(verdicts.observed.sum()), int(verdicts.real.sum()))

    @property
    def real_unobserved(self) -> Estimate | None:
        if not self.measured:
            return None
        real = self.measured.times(self.listed)
        value, low, high = (round(one - self.confirmed, 6) for one in (real.value, real.low, real.high))
        return Estimate(abs(value), abs(low), abs(high))

    def refutes(self, forecast: Estimate) -> bool:
        rejected = self.observed - self.confirmed
        possible = self.confirmed <= forecast.value * self.listed <= self.listed - rejected
        # Hand-picked stars overstate the purity, so even they can show that a forecast is too high.
        highest = self.measured.high if self.measured else clopper_pearson(self.confirmed, self.observed)[1]
        return bool(highest < forecast.low or not (possible or self.measured))


def measure_purity(verdicts: Verdicts, seed: int) -> FollowUp | None:
    """For a list whose length was not chosen by these verdicts. None if none of its stars has one."""
    counts = FollowUp.counting(verdicts)
    listed, observed, confirmed = counts.listed, counts.observed, counts.confirmed
    if not observed:
        return None
    if observed >= NEARLY_ALL * listed:
        # Whatever the unobserved stars turn out to be, the purity lies between these.
        purity = Estimate(confirmed / observed, confirmed / listed, (listed - observed + confirmed) / listed)
        return replace(
            counts, measured=purity, sample=observed, to_halve=(listed - observed + 1) // 2 or None
        )
    if not (sample := random_part(verdicts, seed)):
        return counts
    outside = np.r_[: sample.start, sample.stop : listed]
    out_of_reach = int((~verdicts.observed[outside]).sum())
    if out_of_reach > MOST_OUT_OF_REACH * listed:
        return replace(counts, reach=sample.stop + 1 if sample.in_order else None)
    inside, certain = _real_stars(verdicts, sample), int(verdicts.real[outside].sum())
    # The stars out of reach may all be false or all be real. The guess is that at most half are real.
    guess = inside.value + out_of_reach * min(inside.value / (sample.stop - sample.start), 0.5)
    real = certain + guess, certain + inside.low, certain + inside.high + out_of_reach
    purity = Estimate(*(stars / listed for stars in real))
    return replace(
        counts,
        measured=purity,
        sample=len(sample.places),
        own_draw=not sample.in_order,
        to_halve=min(_verdicts_to_halve(purity, listed, len(sample.places)), listed - observed),
    )


def _real_stars(verdicts: Verdicts, sample: Sample) -> Estimate:
    """The number of real stars in the stretch that the sample was drawn from."""

    def part(start: int, stop: int) -> Half:
        drawn = sample.places[(sample.places >= start) & (sample.places < stop)]
        draw = Draw(stop - start, len(drawn), int(verdicts.real[drawn].sum()))
        return Half(draw, int(verdicts.real[start:stop].sum()), int(verdicts.false[start:stop].sum()))

    middle, whole = (sample.start + sample.stop) // 2, part(sample.start, sample.stop)
    parts = [part(sample.start, middle), part(middle, sample.stop)]
    interval = None
    if min(half.draw.drawn for half in parts) >= FEWEST_IN_HALF and whole.draw.drawn <= MOST_FOR_HALVES:
        interval = real_stars_between(*parts)
    else:
        parts = [whole]
    low, high = interval or (whole.draw.fewest_real(), whole.draw.most_real())
    value = sum(
        min(
            max(one.draw.stars * one.draw.hits / one.draw.drawn, one.confirmed), one.draw.stars - one.rejected
        )
        for one in parts
    )
    low, high = max(low, whole.confirmed), min(high, whole.draw.stars - whole.rejected)
    return Estimate(value, min(low, floor(value)), max(high, ceil(value)))


def _verdicts_to_halve(purity: Estimate, stars: int, drawn: int) -> int:
    """Supposes that the purity stays as it is, and counts on no gain from the ranking."""

    def is_enough(more: int) -> bool:
        draw = Draw(stars, drawn + more, round(purity.value * (drawn + more)))
        return draw.most_real() - draw.fewest_real() <= purity.width * stars / 2

    # Width falls with the square root of the verdicts, so ten times as many are more than enough.
    return max(bisect_left(range(min(stars - drawn, 10 * drawn + 10)), True, key=is_enough), 1)
