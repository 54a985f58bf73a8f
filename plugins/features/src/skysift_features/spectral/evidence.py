"""A classifier that weighs line excesses against their errors."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from skysift import FitContext, InputError, Model, State, Task, TaskKind

# The grid of line enhancements, as multiples of the training positives' median. It extends far above the
# median, so that a star stronger than any in training still ranks first.
_STRENGTHS = 2.0 ** np.array([-1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4])


class EvidenceClassifier:
    """Scores the log odds that a star's lines are enhanced, in the same proportions as the positives'."""

    def __init__(self, state: State) -> None:
        self.state = dict(state)

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        positives = x[y == 1]
        excess = np.ma.masked_invalid(positives[:, self.state["excess"]])
        self.state["typical"] = np.ma.median(excess, axis=0).filled(0)
        log_ratios = self._log_ratios(positives)
        ratios = np.exp(log_ratios - log_ratios.max(axis=1, keepdims=True))
        shares = np.full(len(_STRENGTHS), 1 / len(_STRENGTHS))
        # Fit the mixture weights by expectation-maximisation, with a pseudo-count of 0.5 for each strength.
        for _ in range(30):
            counts = (ratios * shares / (ratios @ shares)[:, None]).sum(axis=0) + 0.5
            shares = counts / counts.sum()
        self.state["log_odds"] = np.log(shares * (y == 1).sum() / (y == 0).sum())
        return self

    def decision_function(self, x: np.ndarray) -> np.ndarray:
        return np.logaddexp.reduce(self._log_ratios(x) + self.state["log_odds"], axis=1)

    def _log_ratios(self, x: np.ndarray) -> np.ndarray:
        """Return the log likelihood ratio of each strength to no enhancement. Masked lines are left out."""
        excess, error = (x[:, None, self.state[part]].astype(float) for part in ("excess", "error"))
        added = np.append(0, _STRENGTHS)[:, None] * self.state["typical"]
        variance = error**2 + (self.state["spread"] * added) ** 2
        freedom = self.state["freedom"]
        deviance = np.log(variance) + (freedom + 1) * np.log1p((excess - added) ** 2 / variance / freedom)
        log_likelihood = -0.5 * np.nansum(deviance, axis=2)
        return log_likelihood[:, 1:] - log_likelihood[:, :1]


class LineEvidence(Model):
    """Learns how strong the positives' lines are, and tests whether all of a star's lines are enhanced.

    The errors are modelled with heavy tails, so one line deepened by a detector fault counts for little
    against the others. It uses the features of `line-excess` and no others.
    """

    tasks: ClassVar[frozenset[TaskKind]] = frozenset({"binary"})

    degrees_of_freedom: float = Field(3, gt=0)
    """The degrees of freedom of the errors' Student's t distribution. Lower values tolerate more outliers."""
    spread: float = Field(0.1, ge=0)
    """How far one line's excess may differ from the usual proportions, as a fraction of that excess."""

    def build(self, context: FitContext) -> EvidenceClassifier:
        excess, error = _line_columns(context.feature_names)
        return EvidenceClassifier(
            {"excess": excess, "error": error, "freedom": self.degrees_of_freedom, "spread": self.spread}
        )

    def save(self, estimator: EvidenceClassifier) -> State:
        return estimator.state

    def load(self, state: State, task: Task) -> EvidenceClassifier:
        return EvidenceClassifier(state)


def _line_columns(names: Sequence[str]) -> tuple[list[int], list[int]]:
    lines = [name.removesuffix("_excess") for name in names if name.endswith("_excess")]
    lines = [line for line in lines if f"{line}_error" in names]
    if not lines:
        raise InputError(
            "line-evidence: no feature is a line's excess. Add the step line-excess to features."
        )
    return [names.index(f"{line}_excess") for line in lines], [names.index(f"{line}_error") for line in lines]
