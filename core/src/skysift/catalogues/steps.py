"""The feature steps that pass a catalogue's columns on unchanged. The plugin `features` has the others."""

from typing import Literal

from skysift.contracts.options import Names
from skysift.contracts.steps import FeatureStep
from skysift.data.stars import Stars
from skysift.data.task import State


class Magnitudes(FeatureStep):
    """Apparent magnitudes, as they are."""

    bands: Literal["all", "middle"] | Names = "all"
    """Which ones: "all", a list, or "middle" for the one that stands for brightness beside colours."""

    def apply(self, stars: Stars, state: State) -> Stars:
        middle = stars.bands[len(stars.bands) // 2 :][:1]
        names = stars.bands if self.bands == "all" else middle if self.bands == "middle" else self.bands
        return stars.with_named_features({name: stars.column(name) for name in names})


class Columns(FeatureStep):
    """Any of the source's numeric columns, as they are. List them in `data.other_columns` too."""

    names: Names
    """The columns."""

    def apply(self, stars: Stars, state: State) -> Stars:
        return stars.with_named_features({name: stars.column(name) for name in self.names})
