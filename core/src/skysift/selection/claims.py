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

# No purity is forecast past any of these limits. docs/purity.md explains each.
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
    known_reaching: tuple[int, int] | None = None
    """Where the completeness rests on them alone: how many known stars reach the cut, and of how many."""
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
            if not (objection := self._against_stated(claims) or self._too_vague(claims)):
                return claims
        if asked or not length or self._mismatch:
            return Claims(0 if asked else length, objection=objection)
        return self._with_completeness_of_known(Claims(length, objection=objection))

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
        prevalence = min(self._prevalence, self.stated_prevalence or 1)
        return Forecast(self.counts, prevalence * self.counts.pool.size)

    @property
    def can_forecast(self) -> bool:
        """Whether the labelled stars can speak for this pool. A given list may still get no forecast."""
        return not (self._mismatch or self._too_little_known)

    @cached_property
    def unexplained_in_pool(self) -> float:
        return float(self._unexplained(-np.inf, self).sum())

    def unexplained_at_top(self, length: int) -> float:
        """Among the best `length` stars and, since a short list shows little, among all that score well."""
        counts = self.counts
        # Look-alikes shorten the list and gather below its end, so beside them the check goes deeper.
        well = counts.counting_cut if self.look_alikes else float(np.median(counts.positives.merit))
        # Stars below the counting cut cannot raise the forecast, whatever they are.
        cuts = [well, *([max(counts.pool.score_at(length), counts.counting_cut)] if length else [])]
        return float(max(self._unexplained(cut, counts).sum() for cut in cuts))

    @cached_property
    def many_set_apart(self) -> bool:
        """Whether far more well-scoring stars lie outside the domain than the labelled ones explain.

        They may be real, so the completeness is then unknown.
        """
        return bool(self._unexplained(self.counts.counting_cut, self)[0] > MOST_UNEXPLAINED_AT_TOP)

    def _unexplained(self, cut: float, among: "Evidence | Counts") -> np.ndarray:
        """The share of the pool stars above the cut that the labelled ones do not explain, by region."""
        groups = among.pool, among.positives, among.negatives
        return unexplained([one.by_region(cut) for one in groups], self.counts.stands_for)

    @property
    def _mismatch(self) -> str | None:
        if self.mismatch:
            return self.mismatch
        if not self.pool.inside.size:
            return "no new star lies inside the training domain"
        if not (self.positives.inside.size and self.negatives.inside.size):
            return "the labelled stars of one class all lie outside the training domain"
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

    def _too_vague(self, claims: Claims) -> str | None:
        if not (claims.purity and claims.prevalence):
            return None
        best_is_likely_false = self.forecast.finds(1) < 0.5
        if best_is_likely_false and not claims.prevalence.low:
            return (
                "your negatives could account for every well-scoring star. The pool may hold no real stars, "
                "or ones unlike yours; or real stars hide among the negatives, which are then background"
            )
        if claims.purity.width > WIDEST_INTERVAL:
            return "too few labelled stars score like the list's, so that almost any purity is possible"
        return None

    def _forecast_for(self, length: int) -> Claims:
        forecast, size = self.forecast, self.counts.pool.size
        simulations = self._simulate(max(length, 1))
        real = float(forecast.finds(size))
        shares = (np.minimum(one.listed + one.unlisted, size) / size for one in simulations)
        prevalence = Estimate.around(self._prevalence, *shares)
        claims = Claims(length, prevalence=prevalence, curve=self._curve(real))
        if not length:
            return claims
        finds = float(forecast.finds(length))
        purity = Estimate.around(finds / length, *(one.listed / length for one in simulations))
        claims = replace(claims, purity=purity)
        # A share of the pool's positives means nothing where it may hold none.
        if real < 1 or not prevalence.low or self.many_set_apart:
            return claims
        shares = (one.completeness for one in simulations)
        completeness = Estimate.around(finds / real * self._within_reach, *shares)
        if completeness.width > WIDEST_INTERVAL:
            return self._with_completeness_of_known(claims)
        return replace(claims, completeness=completeness)

    def _with_completeness_of_known(self, claims: Claims) -> Claims:
        if self.many_set_apart:
            return claims
        positives, cut = self.counts.positives, self.counts.pool.score_at(claims.length)
        completeness = completeness_of_known(positives, cut, self._out_of_reach)
        reaching = int(positives.reaching(cut)), round(positives.size + self._out_of_reach)
        return replace(
            claims, completeness=completeness if completeness.width < 1 else None, known_reaching=reaching
        )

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

    @property
    def _prevalence(self) -> float:
        if not self.look_alikes:
            return self.counts.prevalence
        return min(self.counts.prevalence, self.look_alikes.positives / self.counts.pool.size)

    @property
    def _within_reach(self) -> float:
        """The share of the known positives that are scored and lie inside the domain."""
        return (1 - self.lost) * self.positives.inside.size / self.positives.size

    @property
    def _out_of_reach(self) -> float:
        return self.positives.inside.size * (1 / self._within_reach - 1)
