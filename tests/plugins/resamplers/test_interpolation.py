import numpy as np
import pyarrow as pa
import pytest

from skysift import InputError
from skysift.data.spectra import Spectra
from skysift.data.stars import Stars
from skysift_resamplers.interpolation import InterpolationAugment


def ramps():
    flux = np.array([[0, 3, 6, 9], [0, 30, -99, 90]], np.float32)
    spectra = Spectra(flux, (flux >= 0).astype(np.float32), np.full(2, 3.6), np.full(2, 1e-4), "vacuum")
    return Stars(pa.array([7, 8]), spectra=spectra, y=np.array([0, 1]))


def test_both_classes_are_sampled_a_third_of_a_pixel_to_each_side():
    copies, parents = InterpolationAugment().augment(ramps(), seed=0)
    assert parents.tolist() == copies.y.tolist() == [0, 1, 0, 1]
    assert copies.spectra.flux[::2] == pytest.approx(np.array([[1, 4, 7, 9], [0, 2, 5, 8]]))


def test_a_bad_pixel_does_not_bleed_into_its_neighbours():
    copies, _ = InterpolationAugment().augment(ramps(), seed=0)
    assert copies.spectra.flux[1::2] == pytest.approx(np.array([[10, 30, -99, 90], [0, 20, -99, 90]]))


def test_photometry_is_refused():
    with pytest.raises(InputError, match="no spectra"):
        InterpolationAugment().augment(Stars(pa.array([1])), seed=0)
