"""The `variability` feature step."""

from pathlib import Path
from typing import Any

import numpy as np

from skysift import FeatureStep, InputError, Stars, State
from skysift_light_curves.curves import Curve, LightCurves

NAMES = ("amplitude", "log_reduced_chi2", "skewness", "von_neumann_ratio", "beyond_one_sigma")


class Variability(FeatureStep):
    """Five statistics of each light curve. None of them needs a period."""

    def apply(self, stars: Stars, state: State) -> Stars:
        payload = stars.payloads.get("light_curves")
        if not isinstance(payload, LightCurves):
            raise InputError("features: variability needs light curves. Set data.use to light-curves.")
        rows = [statistics(curve) for curve in payload.curves]
        return stars.with_features(NAMES, np.reshape(rows, (len(stars), len(NAMES))))

    @classmethod
    def example(cls, folder: Path) -> dict[str, Any]:
        """`skysift plugin check` takes the curves from this source's own example."""
        return {"source": "light-curves"}


def statistics(curve: Curve) -> list[float]:
    """The values of `NAMES`. A curve that never changes has no shape, so those of its values are NaN."""
    offsets = curve.mag - np.average(curve.mag, weights=curve.error**-2)
    low, high = np.quantile(curve.mag, [0.05, 0.95])
    if not np.ptp(curve.mag):
        return [0.0, *[np.nan] * 4]
    spread = curve.mag.std()
    return [
        high - low,
        np.log10(np.square(offsets / curve.error).sum() / (len(offsets) - 1)),
        np.mean(((curve.mag - curve.mag.mean()) / spread) ** 3),
        # This is about 2 for uncorrelated noise, and smaller where successive points are alike.
        np.square(np.diff(curve.mag)).mean() / spread**2,
        np.mean(np.abs(offsets) > spread),
    ]
