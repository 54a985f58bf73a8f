"""The trial of a metric."""

import math
from numbers import Real

import numpy as np
from scipy.special import softmax

from skysift import Predictions
from skysift_devkit.comparison import ROUNDING, require_same
from skysift_devkit.promises import require
from skysift_devkit.trials.trial import Trial


class MetricTrial(Trial):
    def inputs(self) -> Predictions:
        return self._predictions(noise=0.5)

    def run(self, inputs: Predictions) -> float:
        return self.component.measure(inputs)

    def check_output(self) -> None:
        number = isinstance(self.result, Real) and math.isfinite(self.result)
        require(number, f"measure gives {self.result!r:.40}.", "Return one finite float.")
        good, poor = (self.run(self._predictions(noise)) for noise in (0.05, 20))
        require(
            good >= poor if self.component.higher_is_better else good <= poor,
            f"Near-perfect predictions get {good:.3g} and near-random ones {poor:.3g}.",
            f"Declare higher_is_better: ClassVar[bool] = {not self.component.higher_is_better}.",
        )
        backwards = self.inputs().take(np.arange(len(self.split.training))[::-1])
        cure = "Rank by predictions.score yourself: rows come in any order."
        require_same(float(self.result), float(self.run(backwards)), "Row order matters", cure, ROUNDING)

    def _predictions(self, noise: float) -> Predictions:
        task, y, random = self.split.task, self.split.training.y, np.random.default_rng(0)
        assert y is not None
        if not task.classes:
            value = y + random.normal(0, noise, len(y))
            interval = np.column_stack([value - 1, value + 1, np.full(len(y), np.median(y))])
            return Predictions(task, y.copy(), value, interval)
        logits = 3 * (np.eye(len(task.classes))[y] + random.normal(0, noise, (len(y), len(task.classes))))
        logits /= 1 + noise
        score = logits[:, 1] - logits[:, 0] if task.kind == "binary" else logits
        return Predictions(task, y.copy(), score, softmax(logits, axis=1))
