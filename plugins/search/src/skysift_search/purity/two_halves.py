"""An exact 95% interval for a list's real stars, from random draws in its better and its worse half.

Each possible total is tested, and the interval spans those that pass. A test ranks the outcomes that the
draws could have had, and adds up the chances of those that rank no higher than the one seen. It takes the
largest such sum over all splits of the total between the halves, so it is valid for any list.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from skysift_search.purity.hypergeometric import MISS, Draw
from skysift_search.purity.outcome_ranking import OutcomeRanking

# In a half with more stars than this, neighbouring counts of real stars are tested together as one cell,
# and the result is rounded outward.
MOST_CELLS = 512


@dataclass(frozen=True)
class Half:
    """`confirmed` and `rejected` count all the verdicts in the half, whether in the draw or not."""

    draw: Draw
    confirmed: int
    rejected: int


def real_stars_between(better: Half, worse: Half) -> tuple[int, int] | None:
    """The fewest and the most real stars that the verdicts allow. None if no total passes its test."""
    step = max(better.draw.stars, worse.draw.stars) // MOST_CELLS + 1
    ranking = _ranking(better.draw.stars, better.draw.drawn, worse.draw.stars, worse.draw.drawn, step)
    # From here on, real stars are counted in cells.
    least_better, least_worse = (half.confirmed // step for half in (better, worse))
    most_better, most_worse = ((half.draw.stars - half.rejected) // step for half in (better, worse))

    def passes(total: int) -> bool:
        rank = ranking.rank(total)
        as_unlikely = rank <= rank[better.draw.hits, worse.draw.hits] * (1 + 1e-9)
        splits = np.arange(max(least_better, total - most_worse), min(most_better, total - least_worse) + 1)
        chances = ((ranking.better[splits] @ as_unlikely) * ranking.worse[total - splits]).sum(axis=1)
        return bool(chances.max() > MISS)

    totals = range(least_better + least_worse, most_better + most_worse + 1)
    if (low := next(filter(passes, totals), None)) is None:
        return None
    high = next(filter(passes, reversed(totals)))
    return low * step, high * step + 2 * (step - 1)


@lru_cache(maxsize=32)
def _ranking(better: int, from_better: int, worse: int, from_worse: int, step: int) -> OutcomeRanking:
    """It is built from the sizes alone. A ranking that knew the verdicts would make the test invalid."""
    return OutcomeRanking(_chances(better, from_better, step), _chances(worse, from_worse, step))


def _chances(stars: int, drawn: int, step: int) -> np.ndarray:
    """For each cell and each number of hits, the highest chance that any count in the cell gives it."""
    starts, hits = np.arange(0, stars + 1, step)[:, None], np.arange(drawn + 1)
    # The chance of a number of hits rises with the count of real stars up to this one, and falls after it.
    likeliest = np.minimum(hits * (stars + 1) // drawn, stars)
    return Draw(stars, drawn, 0).chance(np.clip(likeliest, starts, starts + step - 1), hits)
