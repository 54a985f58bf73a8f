"""A catalogue's stellar parameters as features."""

import numpy as np
from pydantic import Field

from skysift import FeatureStep, InputError, Stars, State


class StellarParameters(FeatureStep):
    """Adds parameters that narrow windows cannot reveal, scaled to the training stars' range."""

    columns: tuple[str, ...] = Field(("teff", "logg", "feh"), min_length=1)
    """The source's columns to add."""

    def learn(self, stars: Stars) -> State:
        values = self._values(stars)
        for name, column in zip(self.columns, values.T, strict=True):
            if stars.y is not None and np.array_equal(column, stars.y):
                raise InputError(
                    f"stellar-parameters: {name} is also the target, which is a leak. Take it out of columns."
                )
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        return {"low": low, "span": np.where(high > low, high - low, 1)}

    def apply(self, stars: Stars, state: State) -> Stars:
        values = self._values(stars)
        stars = stars.flag("missing_parameter", np.isnan(values).any(axis=1))
        return stars.with_features(self.columns, ((values - state["low"]) / state["span"]).astype(np.float32))

    def _values(self, stars: Stars) -> np.ndarray:
        if missing := [name for name in self.columns if name not in stars.columns]:
            raise InputError(
                f"stellar-parameters: the source gives no {', '.join(missing)}. "
                "Name a catalogue that has them with data.catalogue, or pool.catalogue for a pool."
            )
        return np.column_stack([stars.columns[name] for name in self.columns])
