"""Paired bootstrap differences between variants that were scored on the same stars."""

from dataclasses import dataclass

import numpy as np

from skysift import Evaluation, Metric


@dataclass(frozen=True)
class Measured:
    """A metric's value, and its value on each bootstrap draw of the stars."""

    value: float
    draws: np.ndarray
    interval: tuple[float, float] = (np.nan, np.nan)

    @classmethod
    def of(cls, evaluation: Evaluation, metric: Metric) -> "Measured":
        value = metric.measure(evaluation.predictions)
        draws = np.array([metric.measure(resample) for resample in evaluation.resamples()])
        return cls(value, draws, evaluation.interval(metric, value, draws))


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


def difference(one: Measured, other: Measured, rivals: list[Measured]) -> Difference:
    """Return `one` minus `other`, with a 95% interval that allows for `other` being the best of `rivals`.

    The interval holds for all the rivals simultaneously, as in Hsu's multiple comparisons with the best.
    """
    gaps = np.array([one.draws - rival.draws for rival in rivals])
    errors = np.maximum(gaps.std(axis=1, keepdims=True), 1e-12)
    worst = (np.abs(gaps - gaps.mean(axis=1, keepdims=True)) / errors).max(axis=0)
    value, margin = one.value - other.value, float(np.quantile(worst, 0.95) * np.std(one.draws - other.draws))
    return Difference(value, value - margin, value + margin)
