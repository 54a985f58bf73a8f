"""Corrects magnitudes for interstellar dust."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from skysift import FeatureStep, InputError, Stars, State

# The map of Schlegel et al. (1998, SFD) overstates E(B-V) by 14% (Schlafly & Finkbeiner 2011).
TRUE_PER_SFD = 0.86
# A / E(B-V) for the map's own values and R_V = 3.1 (Schlafly & Finkbeiner 2011).
PER_SFD_REDDENING = {
    "sdss": {"u": 4.239, "g": 3.303, "r": 2.285, "i": 1.698, "z": 1.263},
    "panstarrs": {"g": 3.172, "r": 2.271, "i": 1.682, "z": 1.322, "y": 1.087},
}
# A / E(B-V) for true reddening (Casagrande & VandenBerg 2018).
GAIA_PER_TRUE_REDDENING = {"G": 2.740, "BP": 3.374, "RP": 2.035}


class Deredden(FeatureStep):
    """Subtracts coefficient x E(B-V) from each band. Put it before the steps that use them."""

    in_older_models: ClassVar[Mapping[str, Any]] = {"scale": "mixed"}

    column: str = "ebv"
    """The E(B-V) column. A star without a value is flagged and not scored."""
    scale: Literal["sfd", "true", "mixed"] = "sfd"
    """"sfd" if the column is from the Schlegel map, "true" for true E(B-V). "mixed" is for older models."""
    survey: Literal["sdss", "panstarrs"] | None = None
    """The survey that the bands u, g, r, i, z and y come from. The source `gaia-panstarrs` sets it."""
    coefficients: dict[str, float] = Field(default_factory=dict)
    """A / E(B-V) on the column's scale. Needed for colours, and for bands not of the survey or of Gaia."""

    @classmethod
    def example(cls, folder: Path) -> dict[str, Any]:
        """Options for `skysift plugin check`, whose simulated stars have Pan-STARRS bands."""
        return {"options": {"survey": "panstarrs"}}

    def apply(self, stars: Stars, state: State) -> Stars:
        if stars.features is not None:
            raise InputError("features: deredden comes too late to act. Make it the first step.")
        coefficients, reddening = self._built_in(stars.bands) | self.coefficients, stars.column(self.column)
        names = [*stars.bands, *stars.colours]
        if unknown := [name for name in names if name not in coefficients]:
            raise self._no_coefficient(unknown[0])
        corrected = {name: stars.columns[name] - coefficients[name] * reddening for name in names}
        return stars.with_columns(corrected).flag("no_reddening", np.isnan(reddening), fatal=True)

    def _built_in(self, bands: tuple[str, ...]) -> dict[str, float]:
        if self.scale == "mixed":
            # Older models learned from magnitudes corrected in this way, so their pools must be too.
            sdss, panstarrs = PER_SFD_REDDENING["sdss"], PER_SFD_REDDENING["panstarrs"]
            return sdss if "u" in bands else GAIA_PER_TRUE_REDDENING | panstarrs
        per_sfd = {band: value * TRUE_PER_SFD for band, value in GAIA_PER_TRUE_REDDENING.items()}
        per_sfd |= PER_SFD_REDDENING[self.survey] if self.survey else {}
        column_per_sfd = TRUE_PER_SFD if self.scale == "true" else 1
        return {band: value / column_per_sfd for band, value in per_sfd.items()}

    def _no_coefficient(self, band: str) -> InputError:
        if not self.survey and any(band in bands for bands in PER_SFD_REDDENING.values()):
            return InputError(
                f"features: deredden cannot tell which survey's band {band} is. Set its survey to sdss or "
                "panstarrs, as in --set features.0.survey=sdss, or add the band to coefficients."
            )
        return InputError(f"features: deredden has no coefficient for {band}. Add it to coefficients.")
