import gzip

import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given, settings, strategies as st

from skysift_lamost.batch import read_batch
from skysift_lamost.files import File
from skysift_lamost.spectrum_file import REASONS, SIZE_LIMIT, parse

LAYOUTS = ["image", "double", "table"]


def read(*contents, name="spec.fits"):
    return read_batch([File(name, content) for content in contents])


@pytest.fixture(scope="module")
def whole(lamost_bytes):
    return [lamost_bytes(layout, OBSID=101001) for layout in LAYOUTS]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_its_flux_and_wavelengths(lamost_bytes, layout, pack):
    stars = read(pack(lamost_bytes(layout, OBSID=101001, PLANID="A/B_1", DATA_V="LAMOST DR9")))
    assert stars.spectra.flux[0].tolist() == list(range(100, 3100))
    assert stars.spectra.wavelengths(0)[[0, 1000]] == pytest.approx([3699.985, 4658.006], abs=1e-3)
    assert stars.id.to_pylist() == [101001]
    assert [stars.columns[name][0] for name in ("ra", "dec", "redshift")] == [10, 20, 1e-4]
    assert [stars.extra[name][0].as_py() for name in ("plate", "release")] == ["A/B_1", "DR9"]
    assert stars.flag_counts() == {}


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
def test_every_real_file_equals_astropy(shared):
    paths = [*shared.glob("lamost/layouts/dr*/*"), *shared.glob("lamost/repeats/spec*")]
    paths += shared.glob("benchmarks/lamost_dr10/*")
    assert len(paths) > 1600
    for path in paths:
        ours = parse(path.read_bytes())
        with fits.open(path) as hdus:
            header = hdus[0].header
            rows = hdus[0].data if header["NAXIS"] else hdus[1].data.view(np.ndarray)[0]
            for mine, row in (ours.flux, 0), (ours.ivar, 1), (ours.andmask, 3):
                assert np.array_equal(mine, rows[row], equal_nan=True), path
            for card in {"RA", "DEC", "Z", "OBSID", "SNRG", "SN_G", "COEFF0", "COEFF1"} & set(header):
                assert np.nan_to_num(ours.header.number(card.encode()), nan=-9999) == header[card], path
            assert ours.header.text(b"PLANID") == header["PLANID"]
            if path.parent.name != "dr1":
                wavelengths = 10 ** (ours.log_start + ours.log_step * np.arange(len(ours.flux)))
                assert abs(wavelengths - rows[2]).max() < 0.1, path  # A tenth of a pixel.


def test_bad_pixels_have_no_weight(lamost_bytes):
    flux, ivar, andmask = np.ones(3000), np.ones(3000), np.zeros(3000)
    flux[:3], ivar[3:6], andmask[6] = (np.nan, np.inf, -5), (0, -1, np.nan), 1
    spectra = read(lamost_bytes(flux=flux, ivar=ivar, andmask=andmask)).spectra
    assert spectra.ivar[0, :8].tolist() == [0, 0, 1, 0, 0, 0, 0, 1]
    assert spectra.flux[0, :3].tolist() == [0, 0, -5]


def test_each_fault_is_named(lamost_bytes):
    good = lamost_bytes()
    faults = [
        (good[:20_000], "cut_file"),
        (gzip.compress(good)[:2000], "cut_file"),
        (b"", "cut_file"),
        (b"\n<!DOCTYPE html><html>Log in</html>", "login_page"),
        (gzip.compress(b"<html>Log in</html>"), "login_page"),
        (b"obsid,ra,dec\n1,2,3\n", "not_fits"),
        (gzip.compress(good + bytes(SIZE_LIMIT), 1), "too_large"),
        (good.replace(b"'COADD   '", b"'COADD_B '"), "medium_resolution"),
        (lamost_bytes(TELESCOP="SDSS 2.5-M"), "sdss_file"),
        (lamost_bytes(COEFF0=None), "unknown_layout"),
        (lamost_bytes("image", pixels=5000), "unknown_layout"),
        (lamost_bytes(ivar=np.arange(3000) < 1000), "few_good_pixels"),
    ]
    stars = read(good, *(content for content, _ in faults))
    assert stars.flag_text().to_pylist() == ["", *(flag for _, flag in faults)]
    assert stars.usable.tolist() == [True] + [False] * len(faults)


@pytest.mark.parametrize(
    ("name", "cards", "id"),
    [
        ("spec-1-A_sp01-001.fits", {}, "spec-1-A_sp01-001.fits"),
        ("3703110.fits.gz", {}, 3703110),
        ("spec.fits", {"OBSID": -28762, "DATA_V": "LAMOST DR3"}, "spec.fits"),
        ("spec.fits", {"OBSID": 28762, "DATA_V": "LAMOST DR3"}, "spec.fits"),
    ],
)
def test_the_id_is_a_trustworthy_obsid_or_the_name(lamost_bytes, name, cards, id):
    assert read(lamost_bytes(**cards), name=name).id.to_pylist() == [id]


@given(st.integers(0, 2), st.booleans(), st.floats(0, 0.95))
def test_a_cut_file_is_never_read_as_whole(whole, layout, zipped, share):
    content = gzip.compress(whole[layout], 1) if zipped else whole[layout]
    assert read(content[: int(share * len(content))]).flag_text().to_pylist() == ["cut_file"]


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(st.integers(0, 2), st.data())
def test_a_damaged_file_gives_sound_numbers_or_a_reason(whole, layout, data):
    content = bytearray(whole[layout])
    card_value = st.integers(0, 60).map(lambda card: 80 * card + 10)
    odd = st.sampled_from(["-1", "0", "1E99", "9" * 20, "0.5", "'0E'", "'-5E'", "'9999999999E'", "NaN", "''"])
    patch = st.tuples(st.integers(0, 9000), st.binary(min_size=1, max_size=8))
    patch |= st.tuples(card_value, odd.map(lambda value: value.encode().rjust(20)))
    for at, replacement in data.draw(st.lists(patch, min_size=1, max_size=3)):
        content[at : at + len(replacement)] = replacement
    stars = read(bytes(content), whole[layout])
    assert stars.usable[1]
    assert stars.flag_counts().keys() <= {*REASONS, "few_good_pixels"}
    assert np.isfinite(stars.spectra.flux).all()
    assert (stars.spectra.ivar >= 0).all()
