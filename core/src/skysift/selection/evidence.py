"""What the labelled stars' out-of-fold scores say about any cut through a pool's scores.

Contamination is counted, not modelled: k labelled negatives above a cut stand for k x pool / negatives
false candidates. docs/purity.md gives the assumptions.
"""

from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from skysift.calibration import fit_log_odds

Estimate = dict[str, float]

DRAWS = 4000
# The calibration curve weighs as much as this many negatives above the cut.
CURVE_WEIGHT = 10
# A list is cut as if positives were rarer than they seem: these quantiles, for the pool and the background.
CAUTIOUS, CAUTIOUS_HIDDEN = 0.16, 0.3
# A short list stops above all but this share of the known positives.
SHORT_LIST = 0.3
# Shares of the known positives at whose scores the background is counted; one is twice the other.
ANCHORS = (0.35, 0.7)
# Of the best-scoring background stars, up to this share may be look-alikes that no score tells apart.
INSEPARABLE = 0.15
# Standard deviations of evidence for look-alikes: one honest pool in twenty shows as many.
SUSPECT = 1.645
RAREST = 1e-12
# Negatives added above a cut: as in Clopper-Pearson, an interval's two ends differ by one.
WARY, FAIR, HOPEFUL = 1.0, 0.5, 0.0


def estimate(value: float, low_draws: np.ndarray, high_draws: np.ndarray) -> Estimate:
    """A value, kept inside its 95% interval."""
    low, high = np.quantile(low_draws, 0.025), np.quantile(high_draws, 0.975)
    return {"value": float(np.clip(value, low, high)), "low": float(low), "high": float(high)}


def scaled(estimate: Estimate, factor: float) -> Estimate:
    return {key: float(value * factor) for key, value in estimate.items()}


class Evidence:
    """`pool` holds the new stars' scores, best first, and `stars` how many stars each entry stands for."""

    def __init__(
        self,
        pool: np.ndarray,
        stars: np.ndarray,
        positives: np.ndarray,
        negatives: np.ndarray,
        background: bool = False,
        stated: float | None = None,
    ) -> None:
        self.pool, self.stars, self.size = pool, stars, int(stars.sum())
        self.positives, self.negatives = np.sort(positives), np.sort(negatives)
        self.background, self.stated = background, stated
        self._running = np.concatenate([[0], np.cumsum(stars)])
        self._lengths = self.listed(pool)
        labels = np.repeat([1, 0], [len(positives), len(negatives)])
        self._slope, offset = fit_log_odds(np.concatenate([positives, negatives]), labels)
        self._offset = offset - logit(labels.mean())
        self.hidden = np.quantile(self._draw(np.inf, FAIR)[2], CAUTIOUS_HIDDEN)
        """The share of the labelled negatives that are positives."""
        low, fair, high = map(self._prevalence_draws, (WARY, FAIR, HOPEFUL))
        self._likely, self._cautious = np.quantile(fair, [0.5, CAUTIOUS])
        self.prevalence = estimate(self._likely, low, high)
        if stated:
            self._likely = self._cautious = min(stated, self.prevalence["high"])
        good, best, error = self._count_positives()
        self.look_alikes = good - best if good - best > SUSPECT * error else 0.0
        """How many of the pool's stars pass for positives, but score too low on the whole to be them."""
        self.least_share = (self.look_alikes - SUSPECT * error) / max(good, 1)
        """Of the stars that pass for positives, at least this share are look-alikes."""
        if self.look_alikes:
            # They may yet be positives of a fainter kind, so the intervals' upper ends stay.
            value, cautious, least = (best - error * np.arange(3)).clip(0) / self.size
            self._likely, self._cautious = min(self._likely, value), min(self._cautious, cautious)
            self.prevalence = estimate(min(self.prevalence["value"], value), np.minimum(low, least), high)

    def listed(self, cut: np.ndarray | float) -> np.ndarray:
        """How many pool stars score at least `cut`."""
        return self._running[np.searchsorted(-self.pool, -cut, "right")]

    def probability(self, score: np.ndarray, prevalence: float | None = None) -> np.ndarray:
        """The chance of being a positive, at the pool's prevalence."""
        log_ratio = self._slope * score + self._offset
        if self.background:
            # A background star's chance of being a positive is hidden x ratio, which must level off.
            hidden = np.clip(self.hidden, RAREST, 1 - RAREST)
            log_chance = -np.logaddexp(0, -4 * (log_ratio + np.log(hidden))) / 4 + np.log(1 - INSEPARABLE / 2)
            log_ratio = log_chance - np.log1p(-np.exp(log_chance)) - logit(hidden)
        if prevalence is None:
            prevalence = self.stated or self._likely
        # Half a star either way keeps the odds finite, and so the order.
        floor = 0.5 / (self.size + 1)
        return expit(log_ratio + logit(np.clip(prevalence, min(floor, self.stated or 1), 1 - floor)))

    @cached_property
    def q_values(self) -> np.ndarray:
        """For each pool entry, the least expected contamination of a list that holds it.

        These are Benjamini-Hochberg's, on conformal p-values. Where few negatives reach a cut, a list
        passes mostly when they are few by luck, so there the calibration curve has a veto.
        """
        counted = (self.passing(self.pool) + 1) * self.stands_for(self._cautious)
        surplus = self._lengths - self._most_finds(self._cautious if self.look_alikes else self._likely)
        false = np.max([counted, self._smoothed(self._cautious), surplus], axis=0)
        return np.minimum.accumulate(np.minimum(false / self._lengths, 1)[::-1])[::-1]

    def longest(self, purity: float) -> int:
        """How many stars can be promised at this purity."""
        length = int((self.q_values <= 1 - purity).sum())
        # A background's best stars are taken for hidden positives, so a list could vouch for itself.
        return 0 if self.background and length and not self.describe(length)[0]["low"] else length

    def finds(self, length: np.ndarray | int) -> np.ndarray:
        """The expected number of positives among the best `length` stars."""
        counted = self._lengths - self._smoothed(self._likely)
        inferred = self.prevalence["value"] * self.size * self.recall(self.pool) * (self.pool < self._pivot)
        finds = np.min([np.maximum(counted, inferred), self._most_finds(self._likely), self._lengths], axis=0)
        return self._at(length, np.maximum.accumulate(finds))

    def recall(self, cut: np.ndarray | float) -> np.ndarray:
        return _reaching(self.positives, cut) / len(self.positives)

    def describe(self, length: int) -> tuple[Estimate, Estimate]:
        """The purity and the completeness of the list of the best `length` stars."""
        cut, random = self.pool[length - 1], np.random.default_rng(0)
        counted_to, positives = max(cut, self._pivot), max(round(self._likely * self.size), 1)
        stars = min(length, int(self.listed(counted_to)))
        above, reaching = _reaching(self.positives, np.array([counted_to, cut]))
        finds, completeness = [], []
        # A list is no less pure than the longer one that stops at the next negative.
        # That is all that is known of a very short one.
        below = self.negatives[: np.searchsorted(self.negatives, counted_to)]
        longer = self.listed(np.nextafter(below[-1], np.inf) if len(below) else -np.inf)
        for outlook, among in ((WARY, longer), (HOPEFUL, self.listed(counted_to))):
            rate = self._draw(counted_to, outlook)[1]
            false = np.minimum(random.poisson(rate * self.size * (1 - self._likely)), among)
            sure = random.binomial(stars, 1 - false / among) if among > stars else stars - false
            # Past the pivot, finds grow as the known positives do.
            each = random.gamma(sure + 1 - outlook) / random.gamma(max(above, 1), size=DRAWS)
            more = random.poisson(each * random.gamma(reaching - above + 1 - outlook, size=DRAWS))
            finds.append(sure + np.minimum(more, length - stars))
            completeness.append(random.binomial(positives, self._draw(cut, outlook)[0]) / positives)
        low, high = np.minimum(finds, np.ceil(self.prevalence["high"] * self.size))
        if self.look_alikes:
            low = np.minimum(low, self._most_finds(self.prevalence["low"])[length - 1])
        purity = estimate(self.finds(length) / length, low / length, high / length)
        if self.recall(cut) >= SHORT_LIST:
            share = float(self._at(length, self.recall(self.pool)) / self.recall(cut))
            return purity, scaled(estimate(float(self.recall(cut)), *completeness), share)
        # Averaging the folds thins the very top of the pool's scores, so the known positives mislead there.
        against = {"value": self._likely, "low": self.prevalence["high"], "high": self.prevalence["low"]}
        ratios = {end: purity[end] * length / max(against[end] * self.size, 1) for end in purity}
        return purity, {end: float(min(ratio, 2 * SHORT_LIST)) for end, ratio in ratios.items()}

    def stands_for(self, prevalence: float) -> float:
        """The pool's negatives for each labelled one."""
        return max(self.size * (1 - prevalence), 1) / (len(self.negatives) * (1 - self.hidden) + 1)

    def negatives_needed(self, purity: float) -> int:
        """How many labelled negatives would put five above the cut of a list this pure."""
        expected = np.cumsum(self.stars * self.probability(self.pool))
        length = self._running[1:][expected >= purity * self._running[1:]].max(initial=0)
        length = max(length or self.listed(np.median(self.positives)), 1)
        return int(float(f"{5 * self.size / ((1 - purity) * length):.2g}"))

    def passing(self, cut: np.ndarray | float) -> np.ndarray:
        """The labelled negatives at or above the cut, less the positives thought to hide among them."""
        hiding = self.hidden * len(self.negatives) * self.recall(cut)
        return np.maximum(_reaching(self.negatives, cut) - hiding, 0)

    def _at(self, length: np.ndarray | int, running: np.ndarray) -> np.ndarray:
        """A running total down the pool, shared evenly among tied stars."""
        return np.interp(length, np.append(0, self._lengths), np.append(0, running))

    def _most_finds(self, prevalence: float) -> np.ndarray:
        """For each pool entry: all the pool's positives or, beside look-alikes, those that reach it."""
        reaching = np.maximum(self.recall(self.pool), SHORT_LIST if self.look_alikes else 1)
        return prevalence * self.size * reaching

    def _count_positives(self) -> tuple[float, float, float]:
        """The pool's positives as its good stars tell, as its very best do, and the difference's error.

        A kind of star that was never labelled scores below the positives on the whole, so it swells the
        first count. Weights are smooth, since averaging the folds moves scores across any sharp cut.
        """
        high = np.quantile(self.positives, 1 - SHORT_LIST)
        weights = [
            self.probability(score) * np.stack([np.ones(len(score)), expit(self._slope * (score - high))])
            for score in (self.pool, self.positives, self.negatives)
        ]
        pool, positives, negatives = (one / weights[1].mean(axis=1, keepdims=True) for one in weights)
        scales = self._likely * self.size / len(self.positives), self.stands_for(self._likely)
        good, best = (pool @ self.stars - scales[1] * (negatives - self.hidden).sum(axis=1)).clip(0)
        # Chance acts in the pool and, magnified, among the labelled stars.
        pairs = zip(scales, (positives, negatives), strict=True)
        variance = sum((scale + scale**2) * ((one[0] - one[1]) ** 2).sum() for scale, one in pairs)
        return float(good), float(best), float(np.sqrt(variance + 1))

    def _smoothed(self, prevalence: float) -> np.ndarray:
        """False candidates: a posterior mean, from the calibration curve as prior and the count as data."""
        doubt = np.cumsum(self.stars * (1 - self.probability(self.pool, prevalence)))
        by_curve = doubt[np.searchsorted(-self.pool, -self.pool, "right") - 1] + RAREST
        exposure = 1 / self.stands_for(prevalence) + CURVE_WEIGHT / by_curve
        return (self.passing(self.pool) + CURVE_WEIGHT) / exposure

    def _draw(self, cut: float, outlook: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Joint posterior draws: the shares of positives and of true negatives above `cut`, and `hidden`."""
        random = np.random.default_rng(1)
        cuts = np.array([cut, *np.quantile(self.positives, 1 - np.array(ANCHORS))])
        recall, _ = _shares(self.positives, cuts, 1 - outlook, random)
        rate, added = _shares(self.negatives, cuts, outlook, random)
        if not self.background:
            return recall[0], rate[0], np.zeros(DRAWS)
        # The ratio of the shares is the hidden share, plus contaminants that grow down the list.
        # If those at least double from one anchor to the other, their growth bounds them.
        # The negatives added for caution are no sign of hidden positives.
        near, far = (rate[1:] - added) / np.maximum(recall[1:], RAREST)
        if self.stated:
            hidden = np.minimum(self.stated, near)
        elif outlook == HOPEFUL:
            hidden = near
        else:
            hidden = near - random.random(DRAWS) ** 2 * (far - near).clip(0)
            hidden *= 1 - INSEPARABLE * random.random(DRAWS)
        hidden = hidden.clip(0, 0.9)
        return recall[0], (rate[0] - hidden * recall[0]).clip(0) / (1 - hidden), hidden

    @cached_property
    def _pivot(self) -> float:
        """The cut where the pool's excess over the negatives is measured best; lower, they swamp it."""
        cuts = np.quantile(self.positives, np.linspace(0.03, 0.6, 20))
        negatives, recall, seen = len(self.negatives), self.recall(cuts), self.listed(cuts) / self.size
        rate = (_reaching(self.negatives, cuts) + 1) / negatives
        gap = np.maximum(recall - rate, 1e-6)
        rough = np.clip(np.median((seen - rate) / gap), 0, 1)
        variance = rate / negatives + seen / self.size
        variance += rough**2 * recall * (1 - recall) / len(self.positives)
        return float(cuts[np.argmin(variance / gap**2)])

    def _prevalence_draws(self, outlook: float) -> np.ndarray:
        recall, rate, _ = self._draw(self._pivot, outlook)
        above = self.listed(self._pivot) + 1 - outlook
        seen = np.random.default_rng(2).beta(above + RAREST, self.size + 1 - above + RAREST, DRAWS)
        return np.clip((seen - rate) / np.maximum(recall - rate, 1e-6), 0, 1)


def _reaching(ascending: np.ndarray, cut: np.ndarray | float) -> np.ndarray:
    return len(ascending) - np.searchsorted(ascending, cut)


def _shares(
    ascending: np.ndarray, cuts: np.ndarray, extra: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A Bayesian bootstrap of the share above each cut, with `extra` added above all; and of that part."""
    order = np.argsort(-cuts)
    between = np.diff([-extra, 0, *_reaching(ascending, cuts[order]), len(ascending) + 1 - extra])
    totals = random.gamma(between[:, None], size=(len(between), DRAWS)).cumsum(axis=0)
    return (totals[1:-1] / totals[-1])[np.argsort(order)], totals[0] / totals[-1]
