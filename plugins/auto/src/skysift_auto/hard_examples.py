"""Samples the training rows in favour of hard examples. A few easy rows, weighted up, stand for the rest."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from skysift import Sample, Task

# A row is worth keeping, time allowing, if the pilot model gives this much probability to a wrong class.
ERROR_WORTH_KEEPING = 0.01
LEAST_ERROR = 1e-4


@dataclass(frozen=True)
class RowSampler:
    """Draws rows by how hard they are, weighted so that any draw stands for all of them.

    After the local case-control sampling of Fithian & Hastie (2014). A row's hardness is the square
    root of the probability given to a wrong class. The root keeps the weights moderate.
    """

    sample: Sample
    task: Task
    hardness: np.ndarray

    @classmethod
    def uniform(cls, sample: Sample, task: Task) -> "RowSampler":
        """A sampler that treats all rows of a class alike, for the pilot model and for regression."""
        return cls(sample, task, np.ones(len(sample)))

    def guided_by(self, scores: np.ndarray) -> "RowSampler":
        """This sampler with the hardness that a pilot model's scores imply."""
        if not self.task.classes:
            return self
        logits = scores if scores.ndim > 1 else np.column_stack([np.zeros_like(scores), scores])
        error = 1 - softmax(logits, axis=1)[np.arange(len(scores)), self.sample.y]
        return replace(self, hardness=np.sqrt(error + LEAST_ERROR))

    @property
    def useful_rows(self) -> int:
        """The size of draw beyond which more rows teach little."""
        return int(np.minimum(self.hardness / np.sqrt(ERROR_WORTH_KEEPING), 1).sum())

    def draw(self, rows: int, seed: int) -> Sample:
        """About `rows` rows. Each class gets a minimum share of them, so a rare class is kept whole."""
        sample = self.sample
        if len(sample) <= rows:
            return sample
        y = sample.y if self.task.classes else np.zeros(len(sample), int)
        counts = np.bincount(y)
        floor = rows / (2 * len(counts)) / counts[y]

        def chances(scale: float) -> np.ndarray:
            return np.minimum(np.maximum(scale * self.hardness, floor), 1)

        chance = chances(brentq(lambda scale: chances(scale).sum() - rows, 0, 2 / self.hardness.min()))
        weight = (1 if sample.weight is None else sample.weight) / chance
        return replace(sample, weight=weight).take(np.random.default_rng(seed).random(len(y)) < chance)
