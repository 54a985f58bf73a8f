"""Which of a pool's stars go on the list, once the number of new ones is settled."""

from dataclasses import dataclass

import numpy as np

from skysift import OUTSIDE
from skysift_search.candidates.options import Select
from skysift_search.candidates.scored_pool import ScoredPool


@dataclass(frozen=True)
class Shortlist:
    """Each array holds places in the pool's ranking, best first."""

    chosen: np.ndarray
    """The new candidates inside the domain. The purity is theirs."""
    listed: np.ndarray
    """Those, and the known stars that score as well."""
    outside: np.ndarray
    """The unknown stars outside the domain that score as well."""

    @classmethod
    def of(cls, pool: ScoredPool, options: Select, length: int) -> "Shortlist":
        chosen, score, rule = pool.new[:length], pool.ranked.rank_score, options.rule[0]
        cut = score[chosen[-1]] if len(chosen) else np.inf
        if len(chosen) != options.budget:
            cut = {"purity": cut, "margin": options.margin, "top": -np.inf}[rule]
        outside = np.flatnonzero(~pool.known & (pool.ranked.region == OUTSIDE) & (score >= cut))
        outside = outside[: options.budget] if cut == -np.inf else outside
        others = np.flatnonzero(pool.known & (score >= cut))
        if rule == "top" and not len(chosen) + len(others):
            others = outside
        # A budget is spent on new stars. The others only fill the places left empty.
        others = others[: options.budget - len(chosen)] if options.budget else others
        return cls(chosen, np.union1d(chosen, others), np.setdiff1d(outside, others))
