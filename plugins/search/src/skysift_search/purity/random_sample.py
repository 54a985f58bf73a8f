"""Tells which of a list's observed stars are a random sample of it. Arrays run down the list, best first."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from skysift_search.purity.hypergeometric import log_choose

# With fewer stars, no test could tell a choice from a random draw.
FEWEST_TO_TEST = 10
# Limits on the log likelihood ratio of `_unevenness`. A random draw of 40 exceeds the first a few times
# in 100, and the second about once in 100,000.
SUSPICIOUS, CERTAIN = 6.0, 13.0
# From this many verdicts on, a draw is refused only if it is certainly uneven.
ENOUGH_TO_BE_CERTAIN = 30
# A pattern that chance gives less often than this is taken to be meant.
SIGNIFICANCE = 0.01
# Favourites are looked for in a top part whose unobserved stars are at most this share of the list.
MOST_SET_ASIDE = 0.1
# Keeps the order apart from any other random numbers that were drawn with the recipe's seed.
ORDER_STREAM = 1


@dataclass(frozen=True)
class Verdicts:
    """The confirmed and the rejected stars of a list, and what their file shows beyond that list."""

    real: np.ndarray
    false: np.ndarray
    finds_removed: bool = False
    """Whether some confirmed stars have left the list because they were confirmed."""

    @property
    def observed(self) -> np.ndarray:
        return self.real | self.false

    def top(self, length: int) -> "Verdicts":
        return Verdicts(self.real[:length], self.false[:length], self.finds_removed)


@dataclass(frozen=True)
class Sample:
    """Stars that were drawn at random from the places `start` up to, but not including, `stop`."""

    places: np.ndarray
    start: int
    stop: int
    in_order: bool
    """Whether they follow `follow_up_order`. If not, only their ranks say that they are random."""

    def above_deepest(self) -> "Sample":
        """Wherever the deepest star of a random draw lies, the others are a random draw from above it."""
        return Sample(self.places[:-1], self.start, int(self.places[-1]), self.in_order)


def follow_up_order(length: int, seed: int) -> np.ndarray:
    """A random place, from 1, for each star of a list.

    The stars of any top part come in the same sequence, whatever the length of the list.
    """
    keys = np.random.default_rng([seed, ORDER_STREAM]).random(length)
    order = np.empty(length, int)
    order[np.argsort(keys)] = np.arange(1, length + 1)
    return order


def random_part(verdicts: Verdicts, seed: int) -> Sample | None:
    """The observed stars that can be taken for a random sample, of the whole list or of a stretch of it."""
    observed = verdicts.observed
    if observed.all() or not observed.any():
        return None
    order = follow_up_order(len(observed), seed)
    followed = observed & (order <= _how_far_followed(observed, order))
    unbroken = _unbroken(followed, order)
    if not verdicts.false.any():
        # A file that lists only the successes has gaps in the order, and says nothing of the failures.
        # Rejections of stars that are not on this list, as from earlier rounds, do not show otherwise.
        others = np.flatnonzero(observed & ~followed)
        return unbroken if observed[: others.max(initial=-1) + 1].all() else None
    if unbroken:
        return unbroken
    if not followed.any():
        limit = CERTAIN if observed.sum() >= ENOUGH_TO_BE_CERTAIN else SUSPICIOUS
        return None if verdicts.finds_removed else _evenly_spread(observed, limit, in_order=False)
    # The gaps may be stars that the weather hid, or stars that the observer did not like the look of.
    before_gap = order < order[~observed].min()
    has_fallback = before_gap.sum() >= FEWEST_TO_TEST
    if not verdicts.finds_removed and (
        with_gaps := _evenly_spread(followed, SUSPICIOUS if has_fallback else CERTAIN, in_order=True)
    ):
        return with_gaps
    return _unbroken(before_gap, order) if has_fallback else None


def _how_far_followed(observed: np.ndarray, order: np.ndarray) -> int:
    """The last place in `follow_up_order` up to which it was followed, perhaps with gaps. 0 if it was not."""
    turns = np.sort(order[observed])
    by_chance = np.exp(-log_choose(len(observed), len(turns)))
    if turns[-1] == len(turns) and by_chance < SIGNIFICANCE and not observed[: len(turns)].all():
        return len(turns)
    evidence = _unevenness(np.arange(1, len(turns) + 1), turns, len(turns), len(observed))
    return int(turns[evidence.argmax()]) if evidence.max() > CERTAIN else 0


def _unbroken(stars: np.ndarray, order: np.ndarray) -> Sample | None:
    """The sample, if these stars are the very start of the order of this list or of a top part of it."""
    if not stars.any():
        return None
    sample = Sample(np.flatnonzero(stars), 0, len(stars), in_order=True)
    skipped = np.flatnonzero(~stars & (order < order[stars].max()))
    if not len(skipped):
        return sample
    return sample.above_deepest() if skipped[0] > sample.places[-1] and stars.sum() > 1 else None


def _evenly_spread(stars: np.ndarray, limit: float, in_order: bool) -> Sample | None:
    """The sample, if without favourites at the top or an unobserved end, its ranks look like a draw's."""
    start, places = _end_of_favourites(stars), np.flatnonzero(stars)
    sample = Sample(places[places >= start], start, len(stars), in_order)
    if (drawn := len(sample.places)) < FEWEST_TO_TEST:
        return None
    reached = sample.places[-1] + 1 - start
    if np.exp(log_choose(reached, drawn) - log_choose(len(stars) - start, drawn)) < SIGNIFICANCE:
        sample = sample.above_deepest()
    above, depths, span = np.arange(len(sample.places)), sample.places - start, sample.stop - start
    crowded = _unevenness(above + 1, depths + 1, len(above), span).max()
    sparse = -_unevenness(above, depths, len(above), span).min()
    # A stretch that was observed from end to end was not sampled.
    return sample if max(crowded, sparse) < limit and len(above) < span else None


def _end_of_favourites(stars: np.ndarray) -> int:
    """The length of the top part that was observed far more densely than the rest. 0 if there is none."""
    depths = np.flatnonzero(stars) + 1
    above = np.arange(1, len(depths) + 1)
    twice_as_dense = above * (len(stars) - depths) >= 2 * (len(depths) - above) * depths
    possible = twice_as_dense & (depths - above <= MOST_SET_ASIDE * len(stars))
    evidence = _unevenness(above, depths, len(depths), len(stars)) * possible
    return int(depths[evidence.argmax()]) if evidence.max() > SUSPICIOUS else 0


def _unevenness(above: np.ndarray, depth: np.ndarray, drawn: int, stars: int) -> np.ndarray:
    """The evidence that the first `depth` stars, of which `above` were drawn, had a chance of their own.

    It is the log likelihood ratio of the G-test, made negative where they were drawn less often.
    """

    def log_likelihood(hits: np.ndarray | int, trials: np.ndarray | int) -> np.ndarray:
        return xlogy(hits, hits) + xlogy(trials - hits, trials - hits) - xlogy(trials, trials)

    apart = log_likelihood(above, depth) + log_likelihood(drawn - above, stars - depth)
    return (apart - log_likelihood(drawn, stars)) * np.sign(above * stars - drawn * depth)
