import numpy as np
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord, match_coordinates_sky
from hypothesis import given, strategies as st

from skysift.tables import SkyIndex, separation


def scattered(ra, dec, arcsec, count, rng):
    centre = SkyCoord(ra, dec, unit="deg")
    stars = centre.directional_offset_by(
        rng.uniform(0, 360, count) * u.deg, arcsec * np.sqrt(rng.random(count)) * u.arcsec
    )
    return np.column_stack([stars.ra.deg, stars.dec.deg])


@pytest.mark.parametrize("radius", [0.05, 3, 900, 7200])
@pytest.mark.parametrize("centre", [(0, 0), (0, 79.999), (123, -80), (0, 90), (77, -90), (180, 45)])
def test_the_two_nearest_are_astropys(centre, radius):
    rng = np.random.default_rng(0)
    asked, known = (scattered(*centre, 30 * radius, count, rng) for count in (700, 600))
    rows, distance = SkyIndex(known).neighbours(asked, radius, 2)
    for rank in (0, 1):
        expected, angle, _ = match_coordinates_sky(
            SkyCoord(asked, unit="deg"), SkyCoord(known, unit="deg"), rank + 1
        )
        inside = angle.arcsec < radius
        assert 20 < inside.sum() < 500
        assert np.array_equal(rows[:, rank], np.where(inside, expected, -1))
        np.testing.assert_allclose(distance[:, rank], np.where(inside, angle.arcsec, np.nan), atol=1e-6)
    # So few pairs are tried one by one, without the tree.
    np.testing.assert_allclose(SkyIndex(known).nearest(asked, radius)[1], distance[:, 0], atol=1e-6)


@given(st.floats(-360, 360), st.floats(-90, 90), st.floats(0.01, 3600))
def test_the_first_cut_keeps_the_whole_rim(ra, dec, radius):
    rim = SkyCoord(ra, dec, unit="deg").directional_offset_by(np.arange(360) * u.deg, radius * u.arcsec)
    assert SkyIndex(np.array([[ra, dec]])).within_reach(np.c_[rim.ra.deg, rim.dec.deg], radius).all()


def test_the_first_cut_turns_most_misses_away():
    rng = np.random.default_rng(0)
    known, asked = (scattered(0, 0, 80 * 3600, 20_000, rng) for _ in range(2))
    assert SkyIndex(known).within_reach(asked, 3).mean() < 0.1


@pytest.mark.filterwarnings("error")
def test_blank_positions_match_nothing():
    stars = np.array([[np.nan, 89.0], [10, 20], [10, np.nan], [10, 20.0005]])
    index = SkyIndex(stars)
    assert index.nearest(stars, 3)[0].tolist() == [-1, 1, -1, 3]
    assert index.pairs(3).tolist() == [[1, 3]]
    assert SkyIndex(stars[:0]).nearest(stars, 3)[0].tolist() == [-1] * 4
    assert index.nearest(stars[:0], 3)[0].size == 0


def test_separation_crosses_ra_zero():
    assert separation(np.array([[359.9995, 60]]), np.array([[0.0005, 60]])) == pytest.approx(1.8)
