"""`Stars.concatenate` joins batches only where nothing would be lost or relabelled."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pytest

from skysift import InputError
from skysift.data.spectra import Spectra
from skysift.data.stars import Stars

PIXELS = np.ones((1, 4), np.float32)
SPECTRA = Spectra(PIXELS, PIXELS, np.array([3.6]), np.array([1e-4]), "vacuum")
STAR = Stars(pa.array([1]), {"parallax": np.ones(1)}, units={"parallax": "mas"}, spectra=SPECTRA)
STAR = replace(STAR, y=np.array([1])).with_features(["a"], np.ones((1, 1)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"spectra": None}, "with spectra cannot be joined to stars without"),
        ({"spectra": replace(SPECTRA, medium="air")}, "in air and in vacuum"),
        ({"spectra": replace(SPECTRA, grid=np.arange(4.0))}, "different grids"),
        ({"features": None}, "with features cannot"),
        ({"feature_names": ("b",)}, "different features"),
        ({"y": None}, "with labels cannot"),
        ({"units": {"parallax": "arcsec"}}, "parallax is in .* for some stars"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_batches_that_disagree_are_refused(change, message, order):
    with pytest.raises(InputError, match=message):
        Stars.concatenate([STAR, replace(STAR, **change)][::order])


def test_an_empty_batch_a_missing_unit_and_a_respelled_one_are_no_disagreement():
    others = [replace(STAR, units={"parallax": unit}) for unit in ("milliarcsecond", "mas", "")]
    joined = Stars.concatenate([Stars(pa.array([], pa.int64())), *others])
    assert (joined.spectra.flux.shape, joined.y.tolist()) == ((3, 4), [1, 1, 1])
    assert (joined.feature_names, joined.units) == (("a",), {"parallax": "mas"})


@dataclass(frozen=True)
class Names:
    """A payload of the simplest kind."""

    names: list[str]

    def take(self, rows):
        return Names([self.names[row] for row in rows])

    @classmethod
    def concatenate(cls, batches):
        return cls([name for batch in batches for name in batch.names])

    def summary(self):
        return pa.table({"letters": [len(name) for name in self.names]})


def test_a_payload_follows_its_rows_and_is_summarised():
    stars = Stars(pa.array([1, 2, 3]), payloads={"names": Names(["Vega", "Deneb", "Altair"])})
    joined = Stars.concatenate([stars.take(np.array([False, False, True])), stars.take(np.array([1, 1]))])
    assert joined.payloads["names"].names == ["Altair", "Deneb", "Deneb"]
    assert joined.summarised().columns["letters"].tolist() == [6, 5, 5] and not joined.summarised().payloads


@pytest.mark.parametrize(
    ("payloads", "message"), [({}, "with names cannot be joined"), ({"names": SPECTRA}, "different kinds")]
)
def test_batches_with_other_payloads_are_refused(payloads, message):
    named = Stars(pa.array([1]), payloads={"names": Names(["Vega"])})
    with pytest.raises(InputError, match=message):
        Stars.concatenate([named, Stars(pa.array([2]), payloads=payloads)])


def test_spectra_are_a_payload_whichever_name_sets_them():
    in_air = replace(SPECTRA, medium="air")
    assert STAR.payloads["spectra"] is SPECTRA
    assert replace(STAR, spectra=in_air).payloads["spectra"] is in_air
    assert replace(STAR, payloads={"spectra": in_air}).spectra is in_air
    assert replace(STAR, payloads={}).spectra is None and not replace(STAR, spectra=None).payloads
