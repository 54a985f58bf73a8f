"""The figures of a selection. As JSON, they are what `select --json` prints under the same names."""

from dataclasses import dataclass
from typing import Literal

from skysift_search.purity.estimate import CurvePoint, Estimate, KnownReaching


@dataclass(frozen=True)
class Purity(Estimate):
    basis: Literal["negatives", "verdicts"]
    """Whether it is forecast from confirmed negatives, or measured from verdicts."""


@dataclass(frozen=True)
class MeasuredPurity(Estimate):
    observed: int
    """The verdicts that it rests on."""


@dataclass(frozen=True)
class NotSearched:
    """The pool's rows that are no new star inside the domain."""

    known: int
    outside_domain: int
    repeats: int
    unscored: int


@dataclass(frozen=True)
class Observed:
    """The verdicts on the list's new stars."""

    observed: int
    confirmed: int


@dataclass(frozen=True)
class Negatives:
    kind: Literal["background", "confirmed"]
    count: int
    needed: int | None = None
    """About how many the purity asked for would take, if that is more."""
    above_cut: int | None = None


@dataclass(frozen=True)
class Supported:
    """The purest list that can be forecast, where the one asked for cannot."""

    purity: float
    stars: int


@dataclass(frozen=True)
class Shift:
    """How unlike the labelled stars the pool is."""

    pool: float
    """The share of all its stars that they do not explain."""
    list: float
    """The same share among its best stars."""
    look_alikes: int
    contradicts: bool


@dataclass(frozen=True)
class SelectionSummary:
    """A figure that the data cannot support is None."""

    rule: str
    asked: float
    searched_for: str | None
    searched: int
    not_searched: NotSearched
    new: int
    known: int
    outside_domain: int
    threshold: float | None
    purity: Purity | None
    true_finds: Estimate | None
    completeness: Estimate | None
    prevalence: Estimate | None
    known_reaching: KnownReaching | None
    no_forecast: str | None
    verdicts_advised: int | None
    follow_up: Observed | None
    measured_purity: MeasuredPurity | None
    curve: list[CurvePoint]
    negatives: Negatives | None
    supported: Supported | None
    shift: Shift | None
