"""The ways in which `auto` can show the features to a model."""

from collections.abc import Collection
from functools import cached_property
from typing import Literal

import numpy as np

from skysift import Sample, State, Task
from skysift_auto.neighbourhood import Neighbourhood
from skysift_auto.whitening import learn_whitening, whiten

View = Literal["features", "whitened", "neighbours"]


class Views:
    def __init__(self, state: State, task: Task) -> None:
        self.state, self.task = state, task

    @classmethod
    def learn(cls, sample: Sample, task: Task) -> "Views":
        whitening = learn_whitening(sample, task)
        points = whiten(sample.x, whitening)
        return cls({"whitening": whitening, "places": points, "y": sample.y, "star": sample.star}, task)

    def of(
        self, x: np.ndarray, wanted: Collection[View], star: np.ndarray | None = None
    ) -> dict[View, np.ndarray]:
        """At least the `wanted` views of some rows. Give `star` for rows that will train a model."""
        views: dict[View, np.ndarray] = {"features": x}
        if set(wanted) - {"features"}:
            views["whitened"] = whiten(x, self.state["whitening"])
        if "neighbours" in wanted:
            views["neighbours"] = self._neighbourhood.features(views["whitened"], star)
        return views

    @cached_property
    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self.state["places"], self.state["y"], self.state["star"], self.task)
