"""The trial of a feature step."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from skysift import Stars
from skysift_devkit.comparison import ROUNDING, difference, require_same
from skysift_devkit.declarations import rebuilt
from skysift_devkit.promises import require
from skysift_devkit.trials.trial import Split, Trial, in_chunks, through_a_file


class StepTrial(Trial):
    def inputs(self) -> Split:
        return deepcopy(self.split)

    def run(self, inputs: Split) -> Stars:
        self.state = self.component.learn(inputs.training)
        stars = self.component.apply(inputs.unseen, self.state)
        require(isinstance(stars, Stars), "apply returns no Stars.", "Return stars.with_features(...).")
        return stars

    def rerun(self) -> Stars:
        return StepTrial(self.component, self.split).result

    def check_output(self) -> None:
        stars = self.result
        require(
            difference(self.split.unseen, stars),
            "apply returns the stars unchanged, so nothing was tested.",
            "Return the new Stars: with_features and flag change nothing in place. Or give an example.",
        )
        require(
            stars.usable.all() or not self.component.learns,
            "It learns, and also raises a fatal flag, which the pipeline refuses.",
            "Raise the flag in an earlier step that learns nothing, or without fatal=True.",
        )
        if stars.features is not None:
            shape, cure = (len(stars), len(set(stars.feature_names))), "Give each column a name of its own."
            require(
                stars.features.shape == shape, f"Features of shape {stars.features.shape}, not {shape}.", cure
            )
            require(not np.isinf(stars.features).any(), "A feature is infinite.", "Give NaN there instead.")

    def check_saving(self) -> None:
        loaded = rebuilt(self.component).apply(self._unseen(), through_a_file(self.state))
        require_same(self.result, loaded, "The loaded step gives another result", tolerance=ROUNDING)

    def check_chunks(self) -> None:
        unseen = self.split.unseen
        order, parts = in_chunks(
            lambda rows: self.component.apply(unseen.take(rows), self.state), len(unseen)
        )
        joined = Stars.concatenate(parts)
        require_same(
            self.result.take(order), joined, "Smaller chunks give another result", tolerance=ROUNDING
        )

    def check_ids(self) -> None:
        require_same(self.split.unseen.id, self.result.id, "apply returns other ids than it was given")

    def check_leak(self) -> None:
        unlabelled = self.component.apply(replace(self._unseen(), y=None), self.state)
        labelled = replace(self.result, y=None)
        require_same(labelled, unlabelled, "apply gives another result without labels", tolerance=ROUNDING)

    def _unseen(self) -> Stars:
        return deepcopy(self.split.unseen)
