"""What a model keeps of its labelled stars: who they are, and their out-of-fold scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from skysift.data.stars import Stars
from skysift.data.task import State, Task
from skysift.errors import InputError
from skysift.labelled.folds import TRAINS_ONLY
from skysift_tables import distinct_stars


@dataclass(frozen=True)
class OutOfFold:
    """The real labelled rows, each with a score from a fold model that never saw its star.

    The exception is the rows whose fold is `TRAINS_ONLY`.
    """

    stars: Stars
    """Ids, measurements and labels; no payloads or features."""
    star: np.ndarray
    """The groups that the folds keep together. One may hold several stars: see `identity`."""
    fold: np.ndarray
    score: np.ndarray

    @property
    def y(self) -> np.ndarray:
        assert self.stars.y is not None
        return self.stars.y

    @cached_property
    def identity(self) -> np.ndarray:
        """A number for each row, shared only by the rows that the evidence shows to be one star."""
        if np.bincount(self.star).max() == 1:
            return self.star
        within_group = self.star.astype(np.int64) * len(self.star) + distinct_stars(self.stars)
        return np.unique(within_group, return_inverse=True)[1]

    def once_each(self, task: Task, seed: int) -> np.ndarray:
        """A random row of each tested star, so that repeats add no weight. One in two classes keeps both."""
        keys = self.identity * len(task.classes) + self.y if task.classes else self.identity
        shuffled = np.random.default_rng(seed).permutation(len(keys))
        shuffled = shuffled[self.fold[shuffled] != TRAINS_ONLY]
        return np.sort(shuffled[np.unique(keys[shuffled], return_index=True)[1]])

    @cached_property
    def is_background(self) -> np.ndarray:
        """Which rows belong to stars that are neither positives nor rejected by a verdict."""
        return ~np.isin(self.identity, self.identity[(self.y == 1) | (self.fold == TRAINS_ONLY)])

    def can_test(self, task: Task) -> bool:
        """Whether some positive was kept from a fold model. It never is if they are fewer than the folds."""
        return task.kind != "binary" or bool((self.y[self.fold != TRAINS_ONLY] == 1).any())

    def require_test(self, task: Task) -> None:
        if not self.can_test(task):
            raise InputError(
                "data: a test takes a known star for each fold. With fewer, use `train` or `run`."
            )

    def save(self) -> State:
        stars = self.stars
        return {
            "id": stars.id.to_pylist(),
            "numbered": stars.numbered,
            "visits": stars.visits,
            "columns": dict(stars.columns),
            "bands": stars.bands,
            "colours": stars.colours,
            "units": dict(stars.units),
            "y": self.y,
            "star": self.star,
            "fold": self.fold,
            "score": self.score,
        }

    @classmethod
    def load(cls, state: State, from_tables: bool) -> "OutOfFold":
        # The first model files do not say whether their rows were spectra.
        visits = state.get("visits", not (from_tables or state["bands"] or state["colours"]))
        stars = Stars(
            id=pa.array(state["id"]),
            numbered=state["numbered"],
            columns=state["columns"],
            bands=tuple(state["bands"]),
            colours=tuple(state["colours"]),
            units=state.get("units", {}),
            y=state["y"],
            visits=visits,
        )
        return cls(stars, state["star"], state["fold"], state["score"])
