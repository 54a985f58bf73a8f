"""One fold's fitted steps, graph and estimator. A trained model averages its fold models."""

from dataclasses import replace
from typing import Any

import numpy as np

from skysift.contracts.steps import FeatureStep
from skysift.data.fitting import FitContext, Sample
from skysift.data.stars import Stars
from skysift.data.task import State, Task
from skysift.errors import InputError
from skysift.labelled.folds import set_aside
from skysift.labelled.preparation import Labelled, refuse_answer_as_feature
from skysift.recipe.resolved import Recipe

# Keeps the margin finite where a model answers exactly 0 or 1.
LEAST_PROBABILITY = 1e-12


class FoldModel:
    """What one fold learned. It is built from its stored state, so what is evaluated is what is saved."""

    def __init__(self, recipe: Recipe, task: Task, state: State) -> None:
        self.task, self.state = task, state
        self.feature_names = tuple(state["features"])
        self.steps = recipe.learning_steps
        self.graph = recipe.graph.component.load(state["graph"]) if recipe.graph else None
        self.estimator = recipe.model.component.load(state["model"], task)

    @classmethod
    def fit(cls, recipe: Recipe, rows: Labelled, context: FitContext) -> "FoldModel":
        """Learn from `rows` and nothing else."""
        model, task = recipe.model.component, rows.task
        stars, learned = rows.stars, []
        for step in recipe.learning_steps:
            learned.append(step.learn(stars))
            stars = _apply(step, stars, learned[-1])
        refuse_answer_as_feature(recipe, stars)
        context = replace(context, feature_names=stars.feature_names)
        sample = Sample(stars.matrix, rows.y, rows.star, rows.synthetic)

        inputs: dict[str, Any] = {}
        if "validation" in model.fit_inputs():
            for_validation = set_aside(rows.star, rows.y, task, recipe.evaluate.validation, context.seed)
            validation = sample.take(for_validation & ~sample.synthetic)
            if not len(validation) or (
                task.classes and len(np.unique(rows.y[~for_validation])) < len(task.classes)
            ):
                raise InputError(f"data: too few stars for {recipe.model.name} to stop early. Add more.")
            inputs["validation"], sample = (validation.x, validation.y), sample.take(~for_validation)
        if recipe.resampler:
            sample = recipe.resampler.component.resample(sample, context)
        if sample.weight is not None:
            inputs["sample_weight"] = sample.weight
        if "groups" in model.fit_inputs():
            inputs["groups"] = sample.star
        if "observed" in model.fit_inputs():
            inputs["observed"] = rows.observed
        state: dict[str, Any] = {"steps": learned, "features": list(stars.feature_names)}
        if recipe.graph:
            graph = inputs["graph"] = recipe.graph.component.build(sample, context)
            state |= {"graph": graph.save(), "graph_summary": graph.summary()}
        estimator = model.build(context)
        estimator.fit(sample.x, sample.y, **inputs)
        return cls(recipe, task, state | {"model": model.save(estimator)})

    def transform(self, stars: Stars) -> Stars:
        """Apply the steps that learned to stars that have been through the fixed ones."""
        for step, state in zip(self.steps, self.state["steps"], strict=True):
            stars = _apply(step, stars, state)
        if stars.feature_names != self.feature_names:
            raise InputError(
                f"The pool gives the features {', '.join(stars.feature_names[:12])}, but the model learned "
                f"from {', '.join(self.feature_names[:12])}. Give the pool the same columns."
            )
        return stars

    def score(self, x: np.ndarray) -> np.ndarray:
        """A margin (two classes), a log-probability-like column for each class, or the value."""
        inputs = {"graph": self.graph} if self.graph else {}
        return estimator_scores(self.estimator, self.task, x, **inputs)


def estimator_scores(estimator: Any, task: Task, x: np.ndarray, **inputs: Any) -> np.ndarray:
    """Scores on the pipeline's scale, from whichever method the estimator has."""
    if not task.classes:
        return np.asarray(estimator.predict(x, **inputs), float)
    if hasattr(estimator, "decision_function"):
        return np.asarray(estimator.decision_function(x, **inputs), float)
    logs = np.log(np.maximum(estimator.predict_proba(x, **inputs), LEAST_PROBABILITY), dtype=float)
    return logs[:, 1] - logs[:, 0] if task.kind == "binary" else logs


def _apply(step: FeatureStep, stars: Stars, state: State) -> Stars:
    stars = step.apply(stars, state)
    if not stars.usable.all():
        raise InputError(f"features: {type(step).__name__} rejects rows. Put it before the steps that learn.")
    return stars
