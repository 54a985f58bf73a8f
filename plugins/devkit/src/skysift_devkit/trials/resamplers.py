"""The trials of a resampler and of an augmenter."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from skysift import Sample, Stars
from skysift_devkit.comparison import ROUNDING, difference, require_same
from skysift_devkit.promises import Skipped, require
from skysift_devkit.trials.trial import SEED, Trial


class ResamplerTrial(Trial):
    def inputs(self) -> Sample:
        return self.split.sample()

    def run(self, inputs: Sample) -> Sample:
        sample = self.component.resample(inputs, self.split.context())
        require(isinstance(sample, Sample), "resample returns no Sample.", "Return sample.take(rows), say.")
        return sample

    def check_output(self) -> None:
        given, sample = self.inputs(), self.result
        require(
            {len(part) for part in vars(sample).values() if part is not None} == {len(sample)},
            "The parts of the sample differ in length.",
            "Change rows only with sample.take and sample.with_synthetic.",
        )
        require(sample.x.shape[1:] == given.x.shape[1:], "The features changed.", "Leave that to a step.")
        if self.split.task.classes:
            kept = sample.y.dtype.kind == "i" and set(sample.y) == set(given.y)
            require(kept, "The classes changed.", "Keep rows of every class, with y as integers.")
        require(
            sample.weight is None or self.component.sets_weights,
            "It sets weights without saying so, and would crash a model that takes none.",
            "Declare sets_weights: ClassVar[bool] = True.",
        )

    def check_synthetic(self) -> None:
        given, sample = self.inputs(), self.result
        if not difference(given, sample):
            raise Skipped("It returns the simulated sample unchanged. Give it options that make it act.")
        origins = {row.tobytes(): at for at, row in enumerate(given.x)}
        origin = np.array([origins.get(row.tobytes(), -1) for row in sample.x.astype(given.x.dtype)])
        made_up = (origin < 0) | given.synthetic[origin]
        require(sample.synthetic[made_up].all(), "Rows that are not real stars are not marked synthetic.")
        real = ~sample.synthetic
        for part in ("y", "star"):
            same = np.array_equal(getattr(sample, part)[real], getattr(given, part)[origin[real]])
            require(same, f"A real row came back with another {part}.")


class AugmenterTrial(Trial):
    def inputs(self) -> Stars:
        # Copies are made before any feature is.
        return deepcopy(replace(self.split.training, features=None, feature_names=()))

    def run(self, inputs: Stars) -> tuple[Stars, np.ndarray]:
        copies, parents = self.component.augment(inputs, SEED)
        return copies, np.asarray(parents)

    def check_output(self) -> None:
        copies, parents = self.result
        require(
            len(copies) and parents.shape == (len(copies),) and parents.dtype.kind == "i",
            f"It returns {len(copies)} copies, and parents of shape {parents.shape}.",
            "Return the copies alone, and for each the index of its parent.",
        )

    def check_synthetic(self) -> None:
        copies, parents = self.result
        expected = self.split.training.take(parents)
        require_same(
            {"id": expected.id, "y": expected.y},
            {"id": copies.id, "y": copies.y},
            "A copy is not of the parent that it names, so it would train the fold that scores its star",
            "Start from stars.take(parents), and return the same parents.",
        )

    def check_chunks(self) -> None:
        # The same number of rows draws the same random numbers; only the other stars' values change.
        stars = self.inputs()
        rows = np.arange(len(stars))
        swapped = np.where(rows % 2, rows, np.roll(rows, 2))
        others = replace(stars.take(swapped), y=stars.y)
        first, second = (copies.take(parents % 2 == 1) for copies, parents in (self.result, self.run(others)))
        cure = "Make each copy from its parent alone: the other rows may be held out."
        require_same(first, second, "A copy changes with the other rows", cure, ROUNDING)
