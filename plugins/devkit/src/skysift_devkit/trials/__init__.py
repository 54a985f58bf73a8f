"""For each contract, a run of a component on example input, and the checks made on that run."""

import skysift
from skysift_devkit.trials.features import StepTrial
from skysift_devkit.trials.graphs import GraphTrial
from skysift_devkit.trials.metrics import MetricTrial
from skysift_devkit.trials.models import ModelTrial
from skysift_devkit.trials.resamplers import AugmenterTrial, ResamplerTrial
from skysift_devkit.trials.sources import SourceTrial
from skysift_devkit.trials.trial import Trial

TRIALS: dict[type, type[Trial]] = {
    skysift.Source: SourceTrial,
    skysift.FeatureStep: StepTrial,
    skysift.GraphBuilder: GraphTrial,
    skysift.Resampler: ResamplerTrial,
    skysift.Augmenter: AugmenterTrial,
    skysift.Model: ModelTrial,
    skysift.Metric: MetricTrial,
}

__all__ = ["TRIALS", "Trial"]
