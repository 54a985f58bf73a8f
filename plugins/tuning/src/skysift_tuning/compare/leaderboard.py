"""Ranks the cells of a finished study, and compares each with the best."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from skysift_tuning.compare.study import Cell, Study
from skysift_tuning.pairing import Difference, difference

BEST, TIED, WORSE, FAILED = "best", "no clear difference", "worse", "failed"
MOST_NAMED = 3


@dataclass(frozen=True)
class Place:
    cell: Cell
    behind: Difference
    verdict: str


@dataclass(frozen=True)
class Leaderboard:
    study: Study

    @property
    def metric(self) -> str:
        """The metric used for ranking, which is the recipe's first."""
        return next(iter(self.study.metrics))

    @property
    def axes(self) -> list[str]:
        return list(self.study.cells[0].labels)

    @property
    def failed(self) -> list[Cell]:
        return [cell for cell in self.study.cells if cell.failure]

    @cached_property
    def places(self) -> list[Place]:
        best, *others = sorted(
            (cell for cell in self.study.cells if not cell.failure),
            key=lambda cell: cell.headline.value,
            reverse=self.study.metrics[self.metric].higher_is_better,
        )
        places = [Place(best, Difference(0.0, 0.0, 0.0), BEST)]
        for cell in others:
            rivals = [rival.headline for rival in (best, *others) if rival is not cell]
            behind = difference(cell.headline, best.headline, rivals)
            places.append(Place(cell, behind, WORSE if behind.is_clear else TIED))
        return places

    @property
    def protocol(self) -> str:
        study, options = self.study, self.study.first.recipe.evaluate
        split = f"{options.holdout:.0%} hold-out" if options.holdout else f"{options.folds} folds"
        lost = study.stars_read - study.stars
        common = f" ({lost:,} more that some cell could not use are left out of all)" if lost else ""
        return f"Every cell has the same {split} of {study.stars:,} stars{common}."

    @property
    def conclusion(self) -> str:
        best, *others = self.places
        tied = [place.cell for place in others if place.verdict == TIED]
        if not others:
            return f"Only {best.cell.name} ran."
        if not tied:
            return f"By {self.metric}, {best.cell.name} is clearly the best."
        names = ", ".join(cell.name for cell in tied) if len(tied) <= MOST_NAMED else f"{len(tied)} others"
        quickest = min([best.cell, *tied], key=lambda cell: cell.seconds)
        return (
            f"By {self.metric}, there is no clear difference between {best.cell.name} and {names}. "
            f"The quickest of them is {quickest.name}."
        )

    def table(self) -> pa.Table:
        rows: list[dict[str, Any]] = []
        for rank, place in enumerate(self.places, 1):
            cell, behind, (low, high) = place.cell, place.behind, place.cell.headline.interval
            rows.append(
                {"rank": rank, **cell.labels, self.metric: cell.headline.value, "low": low, "high": high}
                | {"difference": behind.value, "difference_low": behind.low, "difference_high": behind.high}
                | {"verdict": place.verdict, "seconds": cell.seconds, **cell.metrics, "cause": ""}
            )
        rows += [{**cell.labels, "verdict": FAILED, "cause": cell.failure} for cell in self.failed]
        return pa.Table.from_pylist(rows)

    def text(self) -> tuple[list[str], list[list[str]]]:
        """A header and rows for people to read, without the cells that failed."""
        # Show further metrics only if the recipe names them. The default set would not fit across a page.
        others = list(self.study.metrics)[1:] if self.study.first.recipe.evaluate.metrics else []
        header = [*self.axes, self.metric, "95% interval", *others, "against the best", "verdict", "seconds"]
        rows = []
        for place in self.places:
            cell, behind = place.cell, place.behind
            gap = "" if place.verdict == BEST else f"{behind.value:+.4f} ± {behind.high - behind.value:.4f}"
            rows.append(
                [
                    *cell.labels.values(),
                    f"{cell.headline.value:.4f}",
                    "{:.4f} to {:.4f}".format(*cell.headline.interval),
                    *(f"{cell.metrics[name]:.4f}" for name in others),
                    *(gap, place.verdict, f"{cell.seconds:.1f}"),
                ]
            )
        return header, rows
