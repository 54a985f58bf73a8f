"""Where to cut the list, and which figures the labelled stars support for it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from skysift.selection.census import Census
from skysift.selection.counts import Counts
from skysift.selection.forecast import Forecast
from skysift.selection.intervals import BEST, WORST, Estimate, Simulation, completeness_of_known, simulate
from skysift.selection.look_alikes import LookAlikes, find_look_alikes
from skysift.selection.shift import unexplained

# No purity is forecast past any of these limits. docs/benchmarks/purity.md shows what each one is for.
FEWEST_POSITIVES = 20
MOST_UNEXPLAINED_IN_POOL = 0.5
MOST_UNEXPLAINED_AT_TOP = 0.05
WIDEST_INTERVAL = 0.75

CURVE_POINTS = 60


@dataclass(frozen=True)
class Claims:
    """What is said of a list of `length` stars. A figure that cannot be supported is None."""

    length: int
    purity: Estimate | None = None
    completeness: Estimate | None = None
    prevalence: Estimate | None = None
    objection: str | None = None
    """Why no purity is forecast, as the end of a sentence."""
    curve: list[dict[str, float]] = field(default_factory=list)
    """The purity and completeness of longer and shorter lists."""


@dataclass(frozen=True)
class Evidence:
    """A pool's new stars beside the labelled ones, whether inside the domain or not."""

    pool: Census
    positives: Census
    negatives: Census
    background: bool = False
    """Whether the negatives are only unlabelled stars."""
    stated_prevalence: float | None = None
    lost: float = 0.0
    """The share of the known positives that the recipe's cuts lose, which are not in `positives`."""
    mismatch: str | None = None
    """A reason, known from outside the scores, why the labelled stars cannot speak for this pool."""

    def claims(self, length: int, asked: float | None = None) -> Claims:
        """For the best `length` stars or, if a purity is `asked`, for as many of them as can reach it."""
        objection = self._mismatch or self._too_little_known
        if not objection:
            cut_to = self.forecast.longest(asked, length) if asked else length
            if objection := self._shift_at_top(cut_to):
                return Claims(0 if asked else length, objection=objection)
            claims = self._forecast_for(cut_to)
            if not (objection := self._against_stated(claims) or _too_vague(claims)):
                return claims
        if asked or not length or self._mismatch:
            return Claims(0 if asked else length, objection=objection)
        cut = self.counts.pool.score_at(length)
        completeness = completeness_of_known(self.counts.positives, cut, self._out_of_reach)
        return Claims(length, completeness=self._unless_set_apart(completeness), objection=objection)

    def purest_list(self) -> tuple[float, int] | None:
        """The highest purity, in steps of 0.05, for which there is a list; and that list's length."""
        for purity in np.arange(95, 0, -5) / 100:
            if length := self.claims(self.counts.pool.size, purity).length:
                return float(purity), length
        return None

    @cached_property
    def counts(self) -> Counts:
        return Counts(self.pool.inside, self.positives.inside, self.negatives.inside)

    @cached_property
    def look_alikes(self) -> LookAlikes | None:
        return find_look_alikes(self.counts)

    @cached_property
    def forecast(self) -> Forecast:
        """A prevalence that the user states can only lower it."""
        return Forecast(
            self.counts, min(self._prevalence, self.stated_prevalence or 1) * self.counts.pool.size
        )

    @property
    def can_forecast(self) -> bool:
        """Whether the labelled stars can speak for this pool. A given list may still get no forecast."""
        return not (self._mismatch or self._too_little_known)

    @cached_property
    def unexplained_in_pool(self) -> float:
        groups = self.pool, self.positives, self.negatives
        return float(unexplained([one.by_region(-np.inf) for one in groups], self.counts.stands_for).sum())

    def unexplained_at_top(self, length: int) -> float:
        """Among the stars that the forecast counts as well-scoring, or among the best `length` if more."""
        counts = self.counts
        groups = counts.pool, counts.positives, counts.negatives
        cuts = [counts.counting_cut, *([counts.pool.score_at(length)] if length else [])]
        shares = (unexplained([one.by_region(cut) for one in groups], counts.stands_for) for cut in cuts)
        return float(max(map(np.sum, shares)))

    @cached_property
    def many_set_apart(self) -> bool:
        """Whether far more well-scoring stars lie outside the domain than the labelled ones explain.

        They may be real, so the completeness is then unknown.
        """
        groups, counts = (self.pool, self.positives, self.negatives), self.counts
        shares = unexplained([one.by_region(counts.counting_cut) for one in groups], counts.stands_for)
        return bool(shares[0] > MOST_UNEXPLAINED_AT_TOP)

    @property
    def _mismatch(self) -> str | None:
        if self.mismatch:
            return self.mismatch
        if not all(group.inside.size for group in (self.pool, self.positives, self.negatives)):
            return "no new star lies inside the training domain, beside labelled stars of both classes"
        if self.unexplained_in_pool > MOST_UNEXPLAINED_IN_POOL:
            return f"{self.unexplained_in_pool:.0%} of the pool is unlike your labelled stars"
        return None

    @property
    def _too_little_known(self) -> str | None:
        if self.background:
            return "the negatives are unlabelled background, which cannot tell real stars from look-alikes"
        if self.positives.size < FEWEST_POSITIVES:
            return f"it takes {FEWEST_POSITIVES} labelled positives, and there are {self.positives.size}"
        return None

    def _shift_at_top(self, length: int) -> str | None:
        if (share := self.unexplained_at_top(length)) <= MOST_UNEXPLAINED_AT_TOP:
            return None
        return (
            f"{share:.0%} of the best-scoring stars are unlike your labelled ones, and may be a kind of "
            "look-alike that the model never saw"
        )

    def _against_stated(self, claims: Claims) -> str | None:
        stated, found = self.stated_prevalence, claims.prevalence
        if not (stated and found) or found.low <= stated <= found.high:
            return None
        implied = f"{found.low:.2g} to {found.high:.2g}"
        return f"the scores imply a prevalence of {implied}, not the stated {stated:g}"

    def _forecast_for(self, length: int) -> Claims:
        forecast, size = self.forecast, self.counts.pool.size
        simulations = self._simulate(max(length, 1))
        real = float(forecast.finds(size))
        shares = (np.minimum(one.listed + one.unlisted, size) / size for one in simulations)
        claims = Claims(
            length, prevalence=Estimate.around(self._prevalence, *shares), curve=self._curve(real)
        )
        if not length:
            return claims
        finds = float(forecast.finds(length))
        claims = replace(
            claims, purity=Estimate.around(finds / length, *(one.listed / length for one in simulations))
        )
        # A share of the pool's positives means nothing where it may hold none.
        if real < 1:
            return claims
        shares = (one.completeness for one in simulations)
        completeness = Estimate.around(finds / real * self._within_reach, *shares)
        return replace(claims, completeness=self._unless_set_apart(completeness))

    def _simulate(self, length: int) -> list[Simulation]:
        # The supposed look-alikes may yet be positives of a fainter kind, so the intervals allow for both.
        cuts = [self.counts.counting_cut, *([self.look_alikes.cut] if self.look_alikes else [])]
        return [
            simulate(self.counts, length, cut, self._out_of_reach, outlook)
            for cut in cuts
            for outlook in (WORST, BEST)
        ]

    def _curve(self, real: float) -> list[dict[str, float]]:
        if real < 1:
            return []
        last = max(int(self.counts.pool.reaching(np.quantile(self.counts.positives.merit, 0.01))), 1)
        lengths = np.unique(np.geomspace(1, last, CURVE_POINTS).astype(int))
        return [
            {"stars": length, "purity": finds / length, "completeness": finds / real * self._within_reach}
            for length, finds in zip(lengths.tolist(), self.forecast.finds(lengths).tolist(), strict=True)
        ]

    def _unless_set_apart(self, completeness: Estimate) -> Estimate | None:
        return None if self.many_set_apart else completeness

    @property
    def _prevalence(self) -> float:
        counted = self.counts.prevalence
        return (
            min(counted, self.look_alikes.positives / self.counts.pool.size) if self.look_alikes else counted
        )

    @property
    def _within_reach(self) -> float:
        """The share of the known positives that are scored and lie inside the domain."""
        return (1 - self.lost) * self.positives.inside.size / self.positives.size

    @property
    def _out_of_reach(self) -> float:
        return self.positives.inside.size * (1 / self._within_reach - 1)


def _too_vague(claims: Claims) -> str | None:
    if not claims.purity or claims.purity.high - claims.purity.low <= WIDEST_INTERVAL:
        return None
    return "too few labelled stars score like the list's, so that almost any purity is possible"
