"""Gaps, placeholder values and flags that give the label away among the labelled stars.

These usually show which catalogue a star came from, and not what it is. If the known stars lack `u` and
the negatives never do, a model takes every pool star without `u` for a positive, and the negatives cannot
show that it is wrong. So the model remembers such traits, and `select` looks for them in the pool.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from skysift.data.stars import Stars
from skysift.model.binomial import clopper_pearson

TELLTALE_FACTOR = 2
"""A trait matters once it is surely this many times as common in one group of stars as in another."""
# A spectrum has a feature for each pixel, and neighbouring pixels have the same gaps.
MOST_GAPS_KEPT = 5


@dataclass(frozen=True)
class Telltale:
    """A trait that some stars have, and how many labelled stars of each class have it."""

    kind: Literal["missing", "lowest", "highest", "flag"]
    name: str
    """A column's, a feature's or a flag's."""
    counts: list[int]
    value: float | None = None
    """The column's lowest or highest value, which is where placeholders and yes/no values lie."""

    @property
    def flag(self) -> str:
        """The flag that marks the trait in a table of scores."""
        return self.name if self.kind == "flag" else re.sub(r"\W+", "_", f"{self.kind}_{self.name}")

    def rows(self, stars: Stars) -> np.ndarray:
        if self.kind == "flag":
            return stars.flags.get(self.name, np.zeros(len(stars), bool))
        if self.name in stars.columns:
            values = stars.columns[self.name]
        else:
            values = stars.matrix[:, stars.feature_names.index(self.name)]
        return np.isnan(values) if self.kind == "missing" else values == self.value


def surely_commoner(
    count: ArrayLike, among: ArrayLike, other_count: ArrayLike, other: ArrayLike
) -> np.ndarray:
    """Whether one share is over `TELLTALE_FACTOR` times another, even at the near ends of their intervals."""
    return clopper_pearson(count, among)[0] > TELLTALE_FACTOR * clopper_pearson(other_count, other)[1]


def learn_telltales(stars: Stars) -> list[Telltale]:
    """The traits whose presence or absence favours some class."""
    assert stars.y is not None
    if stars.y.dtype.kind == "f":
        return []
    sizes, seen, found = np.bincount(stars.y), set(), []
    for trait in _traits(stars):
        rows = trait.rows(stars)
        # A gap in one band is also a gap in each of its colours, and is named only once.
        if rows.sum() < 2 or rows.tobytes() in seen:
            continue
        seen.add(rows.tobytes())
        counts = np.bincount(stars.y[rows], minlength=len(sizes))
        sides = counts, sizes - counts
        if any(surely_commoner(side, sizes, side.sum() - side, sizes.sum() - sizes).any() for side in sides):
            found.append(replace(trait, counts=counts.tolist()))
    in_features = [one for one in found if one.kind == "missing" and one.name not in stars.columns]
    in_features.sort(key=lambda one: -np.ptp(one.counts / np.maximum(sizes, 1)))
    return [one for one in found if one not in in_features[MOST_GAPS_KEPT:]]


def _traits(stars: Stars) -> Iterator[Telltale]:
    for name, values in stars.columns.items():
        if name in (*stars.bands, *stars.colours, *stars.feature_names):
            yield Telltale("missing", name, [])
            if not np.isnan(values).all():
                yield Telltale("highest", name, [], float(np.nanmax(values)))
                yield Telltale("lowest", name, [], float(np.nanmin(values)))
    if stars.features is not None:
        with_gaps = compress(stars.feature_names, np.isnan(stars.features).any(axis=0))
        yield from (Telltale("missing", name, []) for name in with_gaps)
    yield from (Telltale("flag", name, []) for name in stars.flags)
