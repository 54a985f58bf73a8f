"""Ranks stars, one row each, whether the model gives a margin, several classes or a value."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.special import logsumexp, softmax

from skysift import OUTSIDE, Calibration, InputError, TrainedModel, suggest
from skysift.tables import numbers
from skysift_search.candidates.options import select_options


@dataclass(frozen=True)
class Ranking:
    """What a model's stars are ranked by. With several classes, a score is a row of log-probabilities."""

    calibration: Calibration
    sought: int | None
    """The class searched for; None for regression."""
    lowest_first: bool
    averages_repeats: bool

    @classmethod
    def of(cls, model: TrainedModel) -> "Ranking":
        options, kind, classes = select_options(model.recipe), model.task.kind, model.task.classes
        unfit = {"regression": {"purity", "prevalence", "margin", "positive"}, "multiclass": {"lowest"}}
        for key in options.model_dump(include=unfit.get(kind, {"positive", "lowest"}), exclude_defaults=True):
            raise InputError(f"select.{key}: does not apply to a {kind} model. Remove it, or use top.")
        sought = 1 if classes else None
        if kind == "multiclass":
            name, folded = options.positive, [name.casefold() for name in classes]
            if name and name.casefold() not in folded:
                raise InputError(f"select.positive: no class {name!r}. {suggest(name, classes)}")
            sought = folded.index(name.casefold()) if name else int(np.bincount(model.out_of_fold.y).argmin())
        return cls(model.calibration, sought, options.lowest, model.out_of_fold.stars.visits)

    @property
    def columns(self) -> list[str]:
        task = self.calibration.task
        return {"binary": ["score"], "regression": ["value"]}.get(task.kind) or [
            f"probability_{name}" for name in task.classes
        ]

    def read(self, table: pa.Table, place: str = "") -> np.ndarray:
        """The scores in a table that `predict` wrote."""
        columns = [numbers(table[name], f"{place}: {name}") for name in self.columns]
        return columns[0] if len(columns) == 1 else _log(np.column_stack(columns))

    def from_model(self, score: np.ndarray) -> np.ndarray:
        """A fold model's output, on the scale that `read` gives."""
        return score if score.ndim == 1 else _log(self.calibration.apply(score))

    def calibrated(self, score: np.ndarray) -> np.ndarray:
        return self.calibration.apply(score) if score.ndim == 1 else softmax(score, axis=1)

    def rank_score(self, score: np.ndarray) -> np.ndarray:
        """One number a star, higher for better: the margin of the class sought, or the value."""
        if score.ndim == 1:
            return -score if self.lowest_first else score
        assert self.sought is not None
        return score[:, self.sought] - logsumexp(np.delete(score, self.sought, axis=1), axis=1)


@dataclass(frozen=True)
class RankedStars:
    """Stars, best first. Each is shown by its best row."""

    row: np.ndarray
    score: np.ndarray
    rank_score: np.ndarray
    region: np.ndarray
    repeats: np.ndarray
    place: np.ndarray
    """For each row that went in, its star's place here."""

    @classmethod
    def combine(
        cls, ranking: Ranking, star: np.ndarray, score: np.ndarray, region: np.ndarray
    ) -> "RankedStars":
        """Repeat observations are averaged. Of a star's catalogue entries, the best counts."""
        star, outside = np.unique(star, return_inverse=True)[1], region == OUTSIDE
        order = np.lexsort([-ranking.rank_score(score), outside])
        best = order[np.unique(star[order], return_index=True)[1]]
        combined = score[best]
        if ranking.averages_repeats:
            used = outside == outside[best][star]
            combined = np.zeros_like(combined)
            np.add.at(combined, star[used], score[used])
            combined = (combined.T / np.bincount(star[used])).T
        rank_score = ranking.rank_score(combined)
        order = np.argsort(-rank_score, kind="stable")
        best, repeats = best[order], np.bincount(star)[order]
        return cls(best, combined[order], rank_score[order], region[best], repeats, np.argsort(order)[star])

    def any_row(self, rows: np.ndarray) -> np.ndarray:
        """Which stars have a row among `rows`."""
        return np.bincount(self.place[rows], minlength=len(self.row)) > 0


def _log(probability: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probability, 1e-300))
