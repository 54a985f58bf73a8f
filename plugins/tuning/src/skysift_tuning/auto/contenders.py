"""The models that `auto` may blend. It knows them only through the registry."""

import tomllib
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from threading import Lock
from typing import Any

import numpy as np
from pydantic import Field

from skysift import (
    Component,
    FitContext,
    InputError,
    Model,
    Sample,
    State,
    Task,
    choose,
    estimator_scores,
    installed,
)
from skysift_tuning.auto.views import View

UNLISTED = {"views": ["features"], "cost": 20, "trust": 0.2}

_one_at_a_time = Lock()


class Contender(Component):
    name: str
    """What the summary calls it."""
    model: dict[str, Any]
    """A recipe's `[model]` table."""
    views: tuple[View, ...] = Field(("features",), min_length=1)
    """What it is shown, side by side."""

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
        return estimator_scores(self.component.load(state, task), task, self.matrix(views))

    def matrix(self, views: Mapping[View, np.ndarray]) -> np.ndarray:
        return np.hstack([views[view] for view in self.views])


class Choice(Contender):
    """A contender that one fold put in its blend."""

    fold: int = Field(ge=0)
    weight: float = Field(gt=0)
    rows: int = Field(ge=1)
    """How many of the fold's training rows each fit draws."""
    bags: int = Field(ge=1, le=100)
    """Fits, each on its own draw."""


@dataclass
class Runner:
    """A contender in one fold's race."""

    contender: Contender
    cost: float
    """In units of the pilot's at first; once timed, seconds for each row of a fit."""
    trust: float
    weight: float = 1.0
    scores: list[np.ndarray] = field(default_factory=list)
    failure: Exception | None = None


def line_up(task: Task, models: tuple[str, ...] = ()) -> list[Runner]:
    """The contenders that suit the task, limited to the `models` if any are named."""
    listed = tomllib.loads(files(__package__).joinpath("contenders.toml").read_text(encoding="utf-8"))
    named = {table["model"]["use"] for table in listed.values()}
    others = [name for name in models or _installed_names() if name not in named | {"auto"}]
    listed |= {name: {"model": {"use": name}, **UNLISTED} for name in others}
    suited = []
    for name, table in listed.items():
        contender = Contender(
            name=name, model=table["model"] | table.get(task.kind, {}), views=table["views"]
        )
        if (not models or contender.model["use"] in models) and _suits(contender, task):
            suited.append(Runner(contender, table["cost"], table["trust"]))
    if not suited:
        raise InputError(
            f"model: auto has no model for a {task.kind} task that needs neither a graph nor validation "
            "stars. Install skysift-lightgbm, or name others in model.models."
        )
    return suited


def _installed_names() -> list[str]:
    return [entry.name for entry in installed().of_kind("model")]


def _suits(contender: Contender, task: Task) -> bool:
    try:
        model = contender.component
    except InputError:  # Not installed, or broken.
        return False
    return task.kind in model.tasks and not model.fit_inputs() & {"graph", "validation"}
