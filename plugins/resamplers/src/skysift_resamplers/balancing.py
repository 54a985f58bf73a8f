"""Rebalance the classes of one fold's training rows. Calibration undoes the effect on probabilities."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from skysift import FitContext, InputError, Resampler, Sample


class Smote(Resampler):
    """SMOTE oversampling. Neighbours are found on standardised features, among rows with no missing value."""

    ratio: float = Field(1.0, gt=0, le=1)
    """Each class is oversampled to this fraction of the size of the largest class."""
    neighbours: int = Field(5, ge=1)
    """How many nearest rows of its class a row may be mixed with."""

    def resample(self, sample: Sample, context: FitContext) -> Sample:
        from imblearn.over_sampling import SMOTE

        counts = _class_counts(sample, context, "smote")
        lacking = np.maximum(round(self.ratio * counts.max()) - counts, 0)
        if not lacking.any():
            return sample
        complete = sample.take(np.isfinite(sample.x).all(axis=1))
        have = np.bincount(complete.y, minlength=len(counts))
        if (fewest := int(have[lacking > 0].min())) < 2 or np.count_nonzero(have) < 2:
            raise InputError(
                "resampler: smote needs two rows a class with no missing value. Use class-weight."
            )
        scale = complete.x.std(axis=0)
        scale[scale == 0] = 1
        wanted = {at: have[at] + lacking[at] for at in np.flatnonzero(lacking)}
        smote = SMOTE(
            sampling_strategy=wanted, k_neighbors=min(self.neighbours, fewest - 1), random_state=context.seed
        )
        x, y = smote.fit_resample(complete.x / scale, complete.y)
        return sample.with_synthetic(x[len(complete) :] * scale, y[len(complete) :])


class Undersample(Resampler):
    """Keeps every row of the rarest class."""

    ratio: float = Field(1.0, gt=0, le=1)
    """The size of the rarest class divided by that of each other class, after undersampling."""

    def resample(self, sample: Sample, context: FitContext) -> Sample:
        from imblearn.under_sampling import RandomUnderSampler

        counts = _class_counts(sample, context, "undersample")
        wanted = dict(enumerate(np.minimum(counts, round(counts.min() / self.ratio))))
        sampler = RandomUnderSampler(sampling_strategy=wanted, random_state=context.seed)
        rows, _ = sampler.fit_resample(np.arange(len(sample))[:, None], sample.y)
        return sample.take(np.sort(rows[:, 0]))


class ClassWeight(Resampler):
    """Weights rows by class. The weights average 1, so the strength of regularisation is unchanged."""

    sets_weights: ClassVar[bool] = True

    power: float = Field(1.0, gt=0, le=1)
    """Each weight is proportional to class size ** -power. With 1, every class has the same total weight."""

    def resample(self, sample: Sample, context: FitContext) -> Sample:
        weight = _class_counts(sample, context, "class-weight")[sample.y] ** -self.power
        return replace(sample, weight=weight / weight.mean())


def _class_counts(sample: Sample, context: FitContext, name: str) -> np.ndarray:
    if not context.task.classes:
        raise InputError(f"resampler: {name} balances classes, and a regression has none. Remove it.")
    return np.bincount(sample.y, minlength=len(context.task.classes))
