"""What several parts of the page need to know of a search, worked out once."""

from functools import cached_property

import numpy as np

from skysift import TRAINS_ONLY, Predictions, Stars
from skysift_report.sampling import by_class
from skysift_search.run.search import Search


class Scene:
    def __init__(self, search: Search) -> None:
        self.search, self.model, self.task = search, search.model, search.model.task
        self.selection = search.selection.summary
        labelled = self.model.out_of_fold
        self.is_tested = labelled.can_test(self.task)
        self.rows = np.arange(len(labelled.y))
        """The labelled rows to show: those of `seen` first, and then those that only trained."""
        if self.is_tested:
            self.rows = np.append(self.model.evaluation.rows, np.flatnonzero(labelled.fold == TRAINS_ONLY))
        self.stars, self.y = labelled.stars.take(self.rows), labelled.y[self.rows]

    @property
    def seen(self) -> Predictions:
        """The held-out predictions, if `is_tested`."""
        return self.model.evaluation.predictions

    @property
    def tested_stars(self) -> Stars:
        """The measurements of the rows of `seen`."""
        return self.stars.take(np.arange(len(self.seen.y)))

    def sample(self, most: int, *, tested: bool = False) -> np.ndarray:
        """Return up to `most` indices into `stars`, one per star, keeping the rare classes."""
        rows = self.rows[: len(self.seen.y)] if tested else self.rows
        first = np.unique(self.model.out_of_fold.star[rows], return_index=True)[1]
        return first[by_class(self.y[first], self.task, most, self.model.recipe.seed)]

    def prepared(self, rows: np.ndarray) -> Stars:
        """Those rows of `stars`, with their features and spectra."""
        labelled = self.search.labelled
        return labelled.stars.take(np.flatnonzero(labelled.scored)[self.rows[rows]])

    @cached_property
    def sought(self) -> int | None:
        """The index of the class searched for, if there is one."""
        if self.task.kind == "binary":
            return 1
        name = self.selection.searched_for
        return self.task.classes.index(name) if name in self.task.classes else None

    @cached_property
    def cut(self) -> float | None:
        """The lowest score on the candidate list of a two-class search, or None."""
        return self.selection.threshold if self.task.kind == "binary" else None

    @cached_property
    def called(self) -> np.ndarray:
        """The predicted class of each row of `seen`."""
        if self.cut is None:
            return self.seen.calibrated.argmax(axis=1)
        return (self.seen.score >= self.cut).astype(np.intp)

    @property
    def rule(self) -> str:
        """How `called` is decided, as a sentence."""
        if self.cut is None:
            return "Each star is given its most probable class."
        return "A star is called positive if it scores high enough to make this list."

    @property
    def target(self) -> str:
        return self.model.recipe.data.target or ""
