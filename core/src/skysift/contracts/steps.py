"""The contracts for what happens to the stars before a model sees them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from skysift.contracts.component import Component
from skysift.data.fitting import FitContext, Sample
from skysift.data.stars import Stars
from skysift.data.task import State


class FeatureStep(Component):
    """Adds features, rescales them, or corrects the measurements that later steps use.

    A step that overrides `learn` is fitted again in each fold, on training rows only. Only the steps
    before the first such step may raise a fatal flag.
    """

    in_older_models: ClassVar[Mapping[str, Any]] = {}
    """For an option added since a release, the value that keeps that release's models scoring as they did."""

    def columns_needed(self) -> Sequence[str]:
        """Any of these that is not in `Stars.columns` is read from the file into `Stars.extra`."""
        return ()

    def learn(self, stars: Stars) -> State:
        return {}

    @abstractmethod
    def apply(self, stars: Stars, state: State) -> Stars:
        """Return the same rows in the same order. No row's result may depend on another row."""

    @property
    def learns(self) -> bool:
        return type(self).learn is not FeatureStep.learn


class Augmenter(Component):
    """Makes altered copies of rows before the features. A copy joins only its parent's training folds."""

    @abstractmethod
    def augment(self, stars: Stars, seed: int) -> tuple[Stars, np.ndarray]:
        """The copies alone, and the row that each was made from. A copy draws on no other row."""


class Resampler(Component):
    """Rebalances one fold's training rows, after the features."""

    sets_weights: ClassVar[bool] = False

    @abstractmethod
    def resample(self, sample: Sample, context: FitContext) -> Sample: ...
