"""Cuts the longest top part of a list that random verdicts show to have the purity asked for.

Trying many cuts and keeping the best would overstate the purity. So the cuts are tested in a fixed sequence
down the list, each with the share of the risk that the cuts before it have not used up (Wiens's fallback
procedure). The cuts and the shares depend only on the sample's size and depth.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor

import numpy as np

from skysift_search.purity.estimate import Estimate
from skysift_search.purity.hypergeometric import MISS, Draw
from skysift_search.purity.measured import NEARLY_ALL, FollowUp
from skysift_search.purity.random_sample import FEWEST_TO_TEST, Sample, Verdicts, random_part

# The chance that the list is less pure than asked. The rest of the 5% is for the interval's upper end.
RISK = 0.045
CUTS = 40
# The risk is shared among this many of the cuts, so that one early rejection does not end the search.
STARTS = 3
# A sample's share of any top part varies, so the first cut leaves room for this many times the fewest needed.
ROOM = 1.25
# The multiples of the sample's size that are tried when advising more verdicts.
LARGER_SAMPLES = (1.5, 2, 3, 4, 6, 8, 12)


@dataclass(frozen=True)
class LongList:
    """The verdicts on a list that ends at the deepest star of their random sample."""

    verdicts: Verdicts
    sample: Sample
    scale: float = 1
    """Pretends that the sample is this many times as large, with the same shares of real stars."""

    @classmethod
    def of(cls, verdicts: Verdicts, seed: int) -> "LongList | None":
        """None if the verdicts are no random sample of any top part of the list."""
        verdicts = verdicts.top(np.flatnonzero(verdicts.observed).max(initial=-1) + 1)
        # Stars that were taken from the top down would otherwise pass for a sample of that top.
        if verdicts.observed.sum() >= NEARLY_ALL * len(verdicts.real):
            return None
        sample = random_part(verdicts, seed)
        if not sample or len(sample.places) < FEWEST_TO_TEST:
            return None
        if not sample.in_order and 2 * verdicts.observed.sum() >= len(verdicts.real):
            return None
        return cls(verdicts, sample.above_deepest() if sample.stop == len(verdicts.real) else sample)

    def longest(self, purity: float) -> int:
        """The length of the longest top part that is shown to be at least this pure, or 0."""
        cuts = self._cuts(purity)
        starts = np.linspace(0, len(cuts) - 1, STARTS).round().astype(int)
        longest, risk = 0, 0.0
        for cut, share in zip(cuts, np.bincount(starts) / STARTS, strict=True):
            risk += share * RISK
            if risk and self._chance_if_impure(cut, purity) <= risk:
                longest = cut
            else:
                risk = 0.0
        return longest

    def follow_up(self, purity: float) -> FollowUp | None:
        """The measurement of the `longest` list, whose interval allows for the choice of its length."""
        if not (length := self.longest(purity)):
            return None
        counts, draw = FollowUp.counting(self.verdicts.top(length)), self._draw(length)
        low = max(_fewest_real(length, purity), counts.confirmed)
        # The upper end must hold whichever cut was chosen, so every cut gets a part of its risk.
        most = length - draw.stars + draw.most_real((MISS - RISK) / CUTS)
        high = max(min(most, length - counts.observed + counts.confirmed), low)
        value = min(max(self._confirmed_above + draw.stars * draw.hits / max(draw.drawn, 1), low), high)
        measured = Estimate(value / length, low / length, high / length)
        return replace(counts, measured=measured, sample=draw.drawn, own_draw=not self.sample.in_order)

    def purest(self, below: float) -> tuple[float, int] | None:
        """The highest purity under this one, in steps of 0.05, that has a list; and that list's length."""
        for purity in (step / 20 for step in range(19, 0, -1)):
            if purity < below and (length := self.longest(purity)):
                return purity, length
        return None

    def more_verdicts(self, purity: float) -> int | None:
        """About how many more would support a list, if they turn out like these. None if none would."""
        drawn, unobserved = len(self.sample.places), int((~self.verdicts.observed[: self.sample.stop]).sum())
        for scale in LARGER_SAMPLES:
            if (more := ceil(drawn * (scale - 1))) <= unobserved and replace(self, scale=scale).longest(
                purity
            ):
                return more
        return None

    @cached_property
    def _confirmed_above(self) -> int:
        """The favourites above the sample's stretch count as they are. Unobserved stars there count false."""
        return int(self.verdicts.real[: self.sample.start].sum())

    def _cuts(self, purity: float) -> list[int]:
        start, stars = self.sample.start, self.sample.stop - self.sample.start
        drawn = len(self.sample.places) * self.scale
        # No cut can pass with fewer verdicts than this, even if they are all real.
        needed = np.log(RISK / STARTS) / np.log(purity)
        # Where much of the list is observed, fewer are needed, as each one leaves fewer stars in doubt.
        needed *= 1 - min(drawn / stars, 1) / 2
        shortest = min(max(ROOM * needed, FEWEST_TO_TEST) / drawn, 1) * stars
        return (start + np.unique(np.geomspace(shortest, stars, CUTS).round().astype(int))).tolist()

    def _draw(self, cut: int) -> Draw:
        drawn, stars = self.sample.places[self.sample.places < cut], cut - self.sample.start
        size = min(floor(len(drawn) * self.scale), stars)
        return Draw(stars, size, size * int(self.verdicts.real[drawn].sum()) // max(len(drawn), 1))

    def _chance_if_impure(self, cut: int, purity: float) -> float:
        """The chance of so many confirmations, if the top `cut` stars had one real star too few."""
        draw, real = self._draw(cut), _fewest_real(cut, purity) - 1 - self._confirmed_above
        if real < draw.hits:
            return 0.0
        return 1.0 if real >= draw.stars else draw.chance_of_as_many(real)


def _fewest_real(stars: int, purity: float) -> int:
    # Without the rounding, 0.55 of 100 stars would come to 56.
    return ceil(round(stars * purity, 6))
