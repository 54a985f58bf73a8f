"""How much each candidate counts in the blend."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax

from skysift import Sample, Task


def blend_weights(scores: np.ndarray, prior: np.ndarray, unseen: Sample, task: Task) -> np.ndarray:
    """Weights that sum to 1, for `scores` with a first axis of candidates and a second of `unseen` rows.

    They are the most probable under a Dirichlet prior of strength `prior`.
    """
    y, weight = unseen.y, np.ones(len(unseen)) if unseen.weight is None else unseen.weight

    def negative_log_likelihood(blend: np.ndarray) -> float:
        if not task.classes:  # The errors are taken to be Laplace, with the scale that fits best.
            return len(y) * np.log(np.average(np.abs(blend - y), weights=weight) + 1e-300)
        if task.kind == "binary":
            return float(weight @ np.logaddexp(0, np.where(y, -blend, blend)))
        return weight @ (logsumexp(blend, axis=1) - blend[np.arange(len(y)), y])

    def loss(parameters: np.ndarray) -> float:
        # Calibration will fix the overall scale, so a model must not gain weight just by shrinking the blend.
        scale = np.exp(parameters[0]) if task.classes else 1
        blend = np.tensordot(scale * softmax(parameters[1:]), scores, 1)
        return negative_log_likelihood(blend) - prior @ log_softmax(parameters[1:])

    bounds = [(-3, 3), *[(-10, 10)] * len(scores)]
    return softmax(minimize(loss, np.zeros(len(scores) + 1), bounds=bounds, tol=1e-6).x[1:])
