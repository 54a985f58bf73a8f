"""The trial of a model."""

from typing import Any

import numpy as np

import skysift
from skysift import GraphBuilder, InputError, Model, estimator_scores
from skysift_devkit.comparison import ROUNDING, require_same
from skysift_devkit.declarations import rebuilt
from skysift_devkit.promises import Failed, require
from skysift_devkit.trials.trial import Trial, in_chunks, through_a_file

LEAST_SKILL = 0.25
"""A correlation with the truth that chance reaches about once in a hundred tries."""


class ModelTrial(Trial):
    def inputs(self) -> dict[str, Any]:
        sample, wanted = self.split.sample(), self.component.fit_inputs()
        keywords: dict[str, Any] = {}
        if "validation" in wanted:
            watched = (sample.star % 5 == 0) & ~sample.synthetic
            keywords["validation"] = sample.x[watched], sample.y[watched]
            sample = sample.take(sample.star % 5 > 0)
        if "sample_weight" in wanted:
            keywords["sample_weight"] = np.linspace(0.5, 1.5, len(sample))
        if "groups" in wanted:
            keywords["groups"] = sample.star
        return {"sample": sample, "keywords": keywords, "x": self.split.unseen.matrix.copy()}

    def run(self, inputs: dict[str, Any]) -> np.ndarray:
        self.graph = {}
        if "graph" in self.component.fit_inputs():
            name = self.component.default_graph or "knn-graph"
            builder = skysift.choose("graph", GraphBuilder, name, "graph").component
            self.graph["graph"] = builder.build(inputs["sample"], self.split.context())
        self.fitted = self._fit(self.component, inputs)
        try:
            self.state = self.component.save(self.fitted)
            self.loaded = self.component.load(self.state, self.split.task)
        except InputError as error:  # Not a refusal of the stars, which would only skip the checks.
            raise Failed("It cannot load what it saves.", " ".join(str(error).split())) from error
        return self._score(self.loaded, inputs["x"])

    def rerun(self) -> np.ndarray:
        # A model with a time budget repeats through the choices that it records.
        model, inputs = self.component.resolve([self.state]), self.inputs()
        state = model.save(self._fit(model, inputs))
        return self._score(model.load(state, self.split.task), inputs["x"])

    def check_output(self) -> None:
        task, score, y = self.split.task, self.result, self.split.unseen.y
        assert y is not None
        by_class = task.kind == "multiclass"
        shape = (len(y), len(task.classes)) if by_class else (len(y),)
        require(
            score.shape == shape,
            f"For {task.kind}, the scores have the shape {score.shape}, not {shape}.",
            f"Follow scikit-learn's shapes, or take {task.kind} out of tasks.",
        )
        require(np.isfinite(score).all(), "A score is not finite.", "Fill missing features (NaN) yourself.")
        # Not the middle class, which no straight line picks out.
        pairs = [(score[:, at], y == at) for at in (0, len(task.classes) - 1)] if by_class else [(score, y)]
        require(
            all(np.ptp(one) > 0 and np.corrcoef(one, truth)[0, 1] > LEAST_SKILL for one, truth in pairs),
            f"For {task.kind}, the scores of plainly different stars are equal, unrelated, or run backwards.",
            "Score the class searched for, y = 1, higher; with more classes, keep the columns in y's order.",
        )

    def check_saving(self) -> None:
        loaded = rebuilt(self.component).load(through_a_file(self.state), self.split.task)
        score = self._score(loaded, self.inputs()["x"])
        require_same(self.result, score, "The scores change in a model file", tolerance=ROUNDING)
        # What `build` makes need not be able to score; if it can, it must agree.
        method = "decision_function" if hasattr(loaded, "decision_function") else "predict_proba"
        if hasattr(self.fitted, method if self.split.task.classes else "predict"):
            fitted = self._score(self.fitted, self.inputs()["x"])
            require_same(fitted, score, "load(save(fitted)) scores unlike fitted", tolerance=ROUNDING)

    def check_chunks(self) -> None:
        x = self.split.unseen.matrix
        order, parts = in_chunks(lambda rows: self._score(self.loaded, x[rows]), len(x))
        joined = np.concatenate(parts)
        require_same(self.result[order], joined, "Smaller chunks get other scores", tolerance=ROUNDING)

    def _fit(self, model: Model, inputs: dict[str, Any]) -> Any:
        estimator = model.build(self.split.context())
        estimator.fit(inputs["sample"].x, inputs["sample"].y, **inputs["keywords"], **self.graph)
        return estimator

    def _score(self, estimator: Any, x: np.ndarray) -> np.ndarray:
        return estimator_scores(estimator, self.split.task, x, **self.graph)
