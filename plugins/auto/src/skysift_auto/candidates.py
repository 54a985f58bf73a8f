"""A candidate model for `auto`'s blend, and the views of the features that it is given."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
from pydantic import Field

from skysift import Component, FitContext, Model, Sample, State, Task, choose, estimator_scores
from skysift_auto.views import View

_one_at_a_time = Lock()


class CandidateModel(Component):
    name: str
    """What the summary calls it."""
    model: dict[str, Any]
    """A recipe's `[model]` table."""
    views: tuple[View, ...] = Field(("features",), min_length=1)
    """The views whose columns are joined to make its input."""

    @cached_property
    def component(self) -> Model:
        model: Model = choose("model", Model, self.model, "model.choices.model").component
        return model

    @property
    def description(self) -> str:
        return self.name if self.name == self.model["use"] else f"{self.name} ({self.model['use']})"

    def spelled_out(self) -> dict[str, Any]:
        """Its fields, with the model's defaults filled in, since a later release may change them."""
        return self.model_dump() | {"model": self.model | self.component.model_dump(mode="json")}

    def fit(self, sample: Sample, views: Mapping[View, np.ndarray], context: FitContext) -> State:
        model, inputs = self.component, dict[str, Any]()
        if sample.weight is not None and "sample_weight" in model.fit_inputs():
            inputs["sample_weight"] = sample.weight
        if "groups" in model.fit_inputs():
            inputs["groups"] = sample.star
        with nullcontext() if model.folds_in_threads else _one_at_a_time:
            estimator = model.build(context)
            estimator.fit(self.matrix(views), sample.y, **inputs)
            return model.save(estimator)

    def score(self, state: State, views: Mapping[View, np.ndarray], task: Task) -> np.ndarray:
        scores = estimator_scores(self.component.load(state, task), task, self.matrix(views))
        if not np.isfinite(scores).all():
            raise ValueError("some scores are not numbers")
        return scores

    def matrix(self, views: Mapping[View, np.ndarray]) -> np.ndarray:
        return np.hstack([views[view] for view in self.views])


class Choice(CandidateModel):
    """A candidate that one fold put in its blend."""

    fold: int = Field(ge=0)
    weight: float = Field(gt=0)
    rows: int = Field(ge=1)
    """How many of the fold's training rows each fit draws."""
    bags: int = Field(ge=1, le=100)
    """How many fits are averaged, each on its own draw of rows."""
