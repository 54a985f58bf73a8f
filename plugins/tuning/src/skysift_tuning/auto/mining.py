"""Hard-negative mining. Most stars of a common class are plainly common, and a few can stand for them all."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from skysift import Sample, Task

# A row whose class the pilot doubts by more than this is worth keeping whenever there is time.
DOUBT_WORTH_KEEPING = 0.01
LEAST_DOUBT = 1e-4


@dataclass(frozen=True)
class Mine:
    """Draws rows by how hard they are, weighted so that any draw stands for all of them.

    After the local case-control sampling of Fithian & Hastie (2014). The square root of the doubt is
    used, which keeps the weights moderate.
    """

    sample: Sample
    task: Task
    hardness: np.ndarray

    @classmethod
    def even(cls, sample: Sample, task: Task) -> "Mine":
        """Before anything is known, and for regression: all rows of a class are alike."""
        return cls(sample, task, np.ones(len(sample)))

    def guided_by(self, scores: np.ndarray) -> "Mine":
        """This mine with the hardness that a pilot model's scores imply."""
        if not self.task.classes:
            return self
        logits = scores if scores.ndim > 1 else np.column_stack([np.zeros_like(scores), scores])
        doubt = 1 - softmax(logits, axis=1)[np.arange(len(scores)), self.sample.y]
        return replace(self, hardness=np.sqrt(doubt + LEAST_DOUBT))

    @property
    def useful_rows(self) -> int:
        """The size of draw beyond which more rows teach little."""
        return int(np.minimum(self.hardness / np.sqrt(DOUBT_WORTH_KEEPING), 1).sum())

    def draw(self, rows: int, seed: int) -> Sample:
        """About `rows` rows. Each class is sure of a share of them, so a rare one is all there."""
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
