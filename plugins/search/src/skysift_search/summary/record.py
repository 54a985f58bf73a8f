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
    """The purest list that can be had, where the one asked for cannot."""

    purity: float
    stars: int


@dataclass(frozen=True)
class VerdictCut:
    """The random verdicts that decided where a list of the purity asked for ends."""

    verdicts: int
    among: int
    """The rank of the deepest of them, among the new stars."""
    supported: Supported | None = None
    more: int | None = None
    """Where they support no such list, about how many more verdicts would."""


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
    real_unobserved: Estimate | None = None
    """With a measured purity, the real stars among the candidates that have no verdict yet."""
    verdicts_to_halve: int | None = None
    """About how many more random verdicts would halve the measured purity's interval."""
    own_draw: bool = False
    """Whether the measurement rests on stars that look random, but do not follow `follow_up_order`."""
    sample_reach: int | None = None
    """Where the verdicts were drawn from a shorter list and cannot measure this one, their deepest rank."""
    verdict_cut: VerdictCut | None = None
