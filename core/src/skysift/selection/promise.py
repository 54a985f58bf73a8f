"""Where to cut the list, and what may be claimed for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from skysift.domain import OUTSIDE
from skysift.selection.evidence import Evidence, scaled
from skysift.selection.shift import unexplained

CURVE_POINTS = 60
# A short list shows little, so the stars down to this quantile of the positives' scores are checked too;
# down to the second beside look-alikes, which shorten the list and gather below its end.
CHECKED_DOWN_TO = (0.3, 0.1)
# With more of a list unexplained than this, its purity is not stated.
TOLERATED = 0.05
# Look-alikes are counted against the very best stars. Past this share, those hold too many themselves.
COUNTABLE = 0.2


@dataclass(frozen=True)
class Census:
    """Scores and regions, each entry standing for `stars` stars."""

    merit: np.ndarray
    region: np.ndarray
    stars: np.ndarray

    @classmethod
    def of(cls, merit: np.ndarray, region: np.ndarray) -> "Census":
        # The mean of equal scores is not quite equal to them, and ties must stay ties.
        return cls(merit.round(6), region, np.ones(len(merit), int))

    def __add__(self, other: "Census") -> "Census":
        """Both, best first."""
        order = np.argsort(-np.append(self.merit, other.merit), kind="stable")
        pairs = (self.merit, other.merit), (self.region, other.region), (self.stars, other.stars)
        return Census(*(np.append(*pair)[order] for pair in pairs))

    @cached_property
    def inside(self) -> "Census":
        inside = self.region != OUTSIDE
        return Census(self.merit[inside], self.region[inside], self.stars[inside])

    def by_region(self, cut: float) -> np.ndarray:
        above = self.merit >= cut
        return np.bincount(self.region[above].astype(int) - OUTSIDE, self.stars[above], minlength=128)


@dataclass(frozen=True)
class Promise:
    """The new stars of a pool (best first) beside the labelled ones."""

    pool: Census
    positives: Census
    negatives: Census
    background: bool = False
    prevalence: float | None = None
    """As the user states it."""
    lost: float = 0.0
    """The share of the known positives that the recipe's cuts lose."""

    @cached_property
    def evidence(self) -> Evidence:
        pool, labelled = self.pool.inside, (self.positives.inside.merit, self.negatives.inside.merit)
        return Evidence(pool.merit, pool.stars, *labelled, self.background, self.prevalence)

    def make(self, length: int, asked: float | None = None) -> tuple[int, dict[str, Any]]:
        """The list's length, cut down to give the purity `asked`, and the claims for it."""
        evidence = self.evidence
        length = min(length, evidence.longest(asked)) if asked else length
        shift = self._shift(length)
        needed = evidence.negatives_needed(asked) if asked else 0
        negatives: dict[str, Any] = {
            "kind": "background" if self.background else "confirmed",
            "count": len(evidence.negatives),
            "needed": needed if needed > len(evidence.negatives) else None,
        }
        claims: dict[str, Any] = {"shift": shift, "negatives": negatives}
        if shift["contradicts"]:
            return 0 if asked else length, claims
        claims |= {"prevalence": evidence.prevalence, "curve": self._curve()}
        if not length:
            return 0, claims | {"supported": self._supported() if asked else None}
        negatives["above_cut"] = round(float(evidence.passing(evidence.pool[length - 1])))
        purity, recall = evidence.describe(length)
        claims |= {"purity": purity, "true_finds": scaled(purity, length)}
        # A share of the pool's positives means nothing where it may hold none.
        if evidence.prevalence["value"] * evidence.size >= 1:
            claims["completeness"] = scaled(recall, self._reachable)
        return length, claims

    @property
    def _reachable(self) -> float:
        return (1 - self.lost) * len(self.positives.inside.merit) / len(self.positives.merit)

    def _shift(self, length: int) -> dict[str, Any]:
        evidence, groups = self.evidence, (self.pool, self.positives, self.negatives)
        stands_for = evidence.stands_for(evidence.prevalence["value"])
        whole = unexplained([one.by_region(-np.inf) for one in groups], stands_for)
        depths = CHECKED_DOWN_TO if evidence.look_alikes else CHECKED_DOWN_TO[:1]
        cuts = [*np.quantile(evidence.positives, depths), *evidence.pool[:length][-1:]]
        listed = max(unexplained([one.inside.by_region(cut) for one in groups], stands_for) for cut in cuts)
        if evidence.least_share > COUNTABLE:
            listed = max(listed, evidence.least_share)
        alike = round(evidence.look_alikes)
        return {"pool": whole, "list": listed, "look_alikes": alike, "contradicts": listed > TOLERATED}

    def _supported(self) -> dict[str, Any] | None:
        """The purest list on offer, in steps of 0.05."""
        for purity in np.arange(95, 0, -5) / 100:
            if stars := self.evidence.longest(purity):
                return {"purity": float(purity), "stars": stars}
        return None

    def _curve(self) -> list[dict[str, float]]:
        evidence = self.evidence
        last = max((evidence.pool >= np.quantile(evidence.positives, 0.01)).sum(), 1)
        cuts = np.unique(evidence.pool[np.geomspace(1, last, CURVE_POINTS).astype(int) - 1])[::-1]
        lengths = evidence.listed(cuts)
        points = zip(lengths, evidence.finds(lengths) / lengths, evidence.recall(cuts), strict=True)
        return [
            {"stars": int(stars), "purity": float(purity), "completeness": float(recall * self._reachable)}
            for stars, purity, recall in points
        ]
