"""What several parts of the page need to know of a search, worked out once."""

from functools import cached_property

import numpy as np

from skysift import Stars
from skysift_report.sampling import by_class
from skysift_search.run.search import Search


class Scene:
    def __init__(self, search: Search) -> None:
        self.search, self.model, self.task = search, search.model, search.model.task
        self.selection = search.selection.summary
        self.seen = self.model.evaluation.predictions
        """The held-out predictions for the labelled rows."""
        self.stars = self.model.out_of_fold.stars.take(self.model.evaluation.rows)
        """The measurements of the same rows."""

    def sample(self, most: int) -> np.ndarray:
        """Return up to `most` indices into `seen`, one per star, keeping the rare classes."""
        first = np.unique(self.model.evaluation.star, return_index=True)[1]
        return first[by_class(self.seen.y[first], self.task, most, self.model.recipe.seed)]

    def prepared(self, rows: np.ndarray) -> Stars:
        """Those rows of `seen`, with their features and spectra."""
        labelled = self.search.labelled
        return labelled.stars.take(np.flatnonzero(labelled.scored)[self.model.evaluation.rows[rows]])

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
