"""The barium paper's augmentation: spectra sampled again between their pixels."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from skysift import Augmenter, InputError, Spectra, Stars


class InterpolationAugment(Augmenter):
    """Copies each spectrum at regular offsets within a pixel (Guo et al. 2022, after Oh et al. 2020).

    All classes are copied alike. Interpolation smooths the noise, so copying only one would leak the label.
    """

    copies: int = Field(2, ge=1, le=20)
    """Copies of each spectrum. The default, 2, shifts by a third of a pixel each way, as in the paper."""

    def augment(self, stars: Stars, seed: int) -> tuple[Stars, np.ndarray]:
        if stars.spectra is None:
            raise InputError(
                "interpolation-augment: the source gives no spectra. Remove the [augment] table."
            )
        offsets = np.arange(1, self.copies + 1) / (self.copies + 1)
        spectra = [_shifted(stars.spectra, offset - round(offset)) for offset in offsets.tolist()]
        parents = np.tile(np.arange(len(stars)), self.copies)
        copies = replace(stars, spectra=None).take(parents)
        return replace(copies, spectra=Spectra.concatenate(spectra)), parents


def _shifted(spectra: Spectra, offset: float) -> Spectra:
    """Interpolate the flux at a shift of `offset` pixels. A pixel next to a bad one keeps its own flux."""
    pixels = np.arange(spectra.flux.shape[1])
    neighbour = (pixels + (1 if offset > 0 else -1)).clip(0, pixels[-1])
    usable = (spectra.ivar > 0) & (spectra.ivar[:, neighbour] > 0)
    change = usable * (spectra.flux[:, neighbour] - spectra.flux)
    return replace(spectra, flux=spectra.flux + abs(offset) * change)
