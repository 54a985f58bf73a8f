"""Scales features and fills their missing values, to make a network's inputs."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from skysift import State, Task
from skysift_graphs.whitening import Whitening

COMPONENTS = 16


@dataclass(frozen=True)
class Inputs:
    scaling: str
    everyone: Whitening
    """The whitening of all the training stars. It fills gaps, so that they do not resemble the rare class."""
    focus: Whitening
    """The whitening of the rare class."""
    gapped: np.ndarray
    """A mask of the features that some training star lacks. Each gets a missing-value indicator."""

    @classmethod
    def learn(cls, x: np.ndarray, y: np.ndarray, task: Task, scaling: str) -> Self:
        focus = everyone = Whitening.learn(x, COMPONENTS)
        if scaling == "focused" and task.classes:
            rare = y == (1 if task.kind == "binary" else min(np.unique(y), key=lambda k: np.sum(y == k)))
            # Give the other stars a small weight, so that the covariance keeps its full rank even when there
            # are only a few rare stars.
            others = max(0.01 * rare.sum(), 5) / len(y)
            focus = Whitening.learn(x, COMPONENTS, weight=rare + others)
        return cls(scaling, everyone, focus, ~np.isfinite(x).all(axis=0))

    def apply(self, x: np.ndarray) -> np.ndarray:
        filled = self.everyone.fill(x)
        if self.scaling == "focused":
            # asinh is linear near the rare class, and compresses the values that are far from it.
            parts = [np.arcsinh(self.focus.standardise(filled)), np.arcsinh(self.focus.apply(filled))]
        else:
            parts = [self.everyone.standardise(filled) if self.scaling == "standard" else filled]
        return np.hstack([*parts, ~np.isfinite(x[:, self.gapped])], dtype=np.float32)

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> Self:
        everyone, focus = Whitening(**state["everyone"]), Whitening(**state["focus"])
        return cls(state["scaling"], everyone, focus, state["gapped"])
