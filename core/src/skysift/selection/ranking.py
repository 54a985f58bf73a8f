"""Ranks stars, one row each, whether the model gives a margin, several classes or a value."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.special import logsumexp, softmax

from skysift.domain import OUTSIDE
from skysift.errors import InputError, suggest
from skysift.tables import numbers
from skysift.trained import TrainedModel


@dataclass(frozen=True)
class Aim:
    """What a model's stars are ranked by. With several classes, a score is a row of log-probabilities."""

    model: TrainedModel
    sought: int | None
    """The class searched for; None for regression."""

    @classmethod
    def of(cls, model: TrainedModel) -> "Aim":
        options, kind, classes = model.recipe.select, model.task.kind, model.task.classes
        unfit = {"regression": {"purity", "prevalence", "margin", "positive"}, "multiclass": {"lowest"}}
        for key in options.model_dump(include=unfit.get(kind, {"positive", "lowest"}), exclude_defaults=True):
            raise InputError(f"select.{key}: does not apply to a {kind} model. Remove it, or use top.")
        if kind != "multiclass":
            return cls(model, 1 if classes else None)
        name, folded = options.positive, [name.casefold() for name in classes]
        if name and name.casefold() not in folded:
            raise InputError(f"select.positive: no class {name!r}. {suggest(name, classes)}")
        rarest = int(np.bincount(model.training.y).argmin())
        return cls(model, folded.index(name.casefold()) if name else rarest)

    @property
    def columns(self) -> list[str]:
        task = self.model.task
        return {"binary": ["score"], "regression": ["value"]}.get(task.kind) or [
            f"probability_{name}" for name in task.classes
        ]

    def read(self, table: pa.Table, place: str = "") -> np.ndarray:
        """The scores in a table that `predict` wrote."""
        columns = [numbers(table[name], f"{place}: {name}") for name in self.columns]
        return columns[0] if len(columns) == 1 else _log(np.column_stack(columns))

    def from_model(self, score: np.ndarray) -> np.ndarray:
        return score if score.ndim == 1 else _log(self.model.calibration.apply(score))

    def calibrated(self, score: np.ndarray) -> np.ndarray:
        return self.model.calibration.apply(score) if score.ndim == 1 else softmax(score, axis=1)

    def merit(self, score: np.ndarray) -> np.ndarray:
        """One number a star, higher for better: the margin of the class sought, or the value."""
        if score.ndim == 1:
            return -score if self.model.recipe.select.lowest else score
        assert self.sought is not None
        return score[:, self.sought] - logsumexp(np.delete(score, self.sought, axis=1), axis=1)


@dataclass(frozen=True)
class Ranked:
    """Stars, best first. Each is shown by its best row."""

    row: np.ndarray
    score: np.ndarray
    merit: np.ndarray
    region: np.ndarray
    repeats: np.ndarray
    place: np.ndarray
    """For each row that went in, its star's place here."""

    @classmethod
    def combine(cls, aim: Aim, star: np.ndarray, score: np.ndarray, region: np.ndarray) -> "Ranked":
        """Repeat spectra are averaged. Of a star's catalogue rows, the best counts."""
        star, outside = np.unique(star, return_inverse=True)[1], region == OUTSIDE
        order = np.lexsort([-aim.merit(score), outside])
        best = order[np.unique(star[order], return_index=True)[1]]
        combined = score[best]
        if aim.model.training.stars.visits:
            used = outside == outside[best][star]
            combined = np.zeros_like(combined)
            np.add.at(combined, star[used], score[used])
            combined = (combined.T / np.bincount(star[used])).T
        merit = aim.merit(combined)
        order = np.argsort(-merit, kind="stable")
        best, repeats = best[order], np.bincount(star)[order]
        return cls(best, combined[order], merit[order], region[best], repeats, np.argsort(order)[star])

    def any_row(self, rows: np.ndarray) -> np.ndarray:
        """Which stars have a row among `rows`."""
        return np.bincount(self.place[rows], minlength=len(self.row)) > 0


def _log(probability: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probability, 1e-300))
