"""The models `similarity` and `oddness`."""

from dataclasses import asdict
from math import ceil
from typing import ClassVar, Self

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from skysift import FitContext, FitInput, InputError, Model, State, Task, TaskKind
from skysift_few_stars.coordinates import Coordinates
from skysift_few_stars.likeness import Likeness
from skysift_few_stars.rarity import Rarity

# Of more features than this, such as the pixels of a spectrum, evenly spaced ones are used one at a time.
MOST_DIRECTIONS = 32


class Similarity(Model):
    """Compares the known stars' density with the pool's, and corrects that by the verdicts and by trees.

    It works from one known star. The built-in recipes choose it when examples are few.
    """

    tasks: ClassVar[frozenset[TaskKind]] = frozenset({"binary"})
    for_few_examples: ClassVar[bool] = True
    seeks_odd_stars: ClassVar[bool] = False

    first_features: int | None = Field(None, ge=1)
    """Use only this many features, such as the leading eigenspectra. The method suits about ten axes."""

    def fit_inputs(self) -> set[FitInput]:
        return {"observed"}

    def remarks(self) -> list[str]:
        name = type(self).__name__.lower()
        return [
            f"The model is {name}, which is made for few examples. One fit to all the stars scores the pool."
        ]

    def build(self, context: FitContext) -> "Trainer":
        return Trainer(self, context.seed)

    def save(self, estimator: "Trainer") -> State:
        return estimator.state

    def load(self, state: State, task: Task) -> "Ranker":
        return Ranker(state, self.first_features)


class Oddness(Similarity):
    """Ranks first the stars farthest out in the pool's tails, and turns away from rejected kinds.

    Once a star is confirmed, it also ranks as `similarity` does, and a star is offered for either reason.
    """

    needs_positives: ClassVar[bool] = False
    seeks_odd_stars: ClassVar[bool] = True


class Trainer:
    def __init__(self, options: Similarity, seed: int) -> None:
        self.options, self.random = options, np.random.default_rng(seed)

    def fit(self, x: np.ndarray, y: np.ndarray, observed: np.ndarray | None = None) -> Self:
        x = x[:, : self.options.first_features]
        observed = np.zeros(len(y), bool) if observed is None else observed
        if (is_background := (y == 0) & ~observed).sum() < 2:
            raise InputError("data: nearly every star is known or has a verdict. Give a larger pool.")
        # The matrices are small, and sums on several threads would make equal runs differ.
        with threadpool_limits(1, "blas"):
            coordinates = Coordinates.learn(x[is_background])
            directions = coordinates.from_axes[:, :: ceil(x.shape[1] / MOST_DIRECTIONS)]
            given = coordinates.of(x), y, observed, directions, self.random
            self.state: dict[str, State] = {"coordinates": asdict(coordinates)}
            if y.any():
                self.state["likeness"] = Likeness.fit(*given).save()
            if self.options.seeks_odd_stars:
                self.state["rarity"] = Rarity.fit(*given).save()
        return self


class Ranker:
    def __init__(self, state: State, first_features: int | None) -> None:
        self.coordinates, self.first_features = Coordinates(**state["coordinates"]), first_features
        self.likeness = Likeness.load(state["likeness"]) if "likeness" in state else None
        self.rarity = Rarity.load(state["rarity"]) if "rarity" in state else None

    def decision_function(self, x: np.ndarray) -> np.ndarray:
        points = self.coordinates.of(x[:, : self.first_features])
        return np.logaddexp.reduce([part.score(points) for part in (self.likeness, self.rarity) if part])
