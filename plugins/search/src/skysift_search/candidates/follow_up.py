"""Finds the user's verdicts on the stars of a list."""

from collections.abc import Sequence

import numpy as np

from skysift import Input, InputError, Source, Stars
from skysift.tables import match_list, name_of, read_verdict_column
from skysift_search.candidates.scored_pool import ScoredPool
from skysift_search.purity.measured import FollowUp, measure_purity


def read_verdicts(one: Input, source: Source) -> tuple[Stars, np.ndarray]:
    """The stars of a verdict file, and for each of them 1, 0, or NaN where it is blank or unsure."""
    verdicts = read_verdict_column(one)
    return source.read_list(one), verdicts


def read_follow_up(
    files: Sequence[Input], source: Source, pool: ScoredPool, chosen: np.ndarray, order: np.ndarray
) -> FollowUp | None:
    """`chosen` are the places of the new candidates, best first. None if no verdict is for one of them."""
    rejected, confirmed = np.zeros((2, len(pool.known)), bool)
    for file in files:
        stars, verdicts = read_verdicts(file, source)
        for verdict, places in enumerate([rejected, confirmed]):
            match = match_list(
                stars.take(verdicts == verdict), pool.identities, pool.ranked.place, name_of(file)
            )
            places |= pool.ranked.any_row(match.rows)
    real, false = confirmed[chosen], rejected[chosen]
    if both := pool.identities.id.take(pool.ranked.row[chosen[real & false]]).to_pylist():
        raise InputError(f"select.follow_up: star {both[0]} has the verdicts 1 and 0. Keep the right one.")
    return measure_purity(real, false, order, finds_removed=bool((confirmed & pool.known).any()))
